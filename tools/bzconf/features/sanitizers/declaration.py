"""The names of the sanitizers' configs."""

from bzconf.engine.declaration import Declaration

DECLARATION = Declaration(configs={name: {} for name in ("asan", "ubsan", "tsan", "nosan")})
