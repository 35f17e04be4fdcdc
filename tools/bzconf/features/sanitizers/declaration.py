"""The names of the sanitizers' configs."""

from bzconf.engine.declaration import Declaration

DECLARATION = Declaration(configs=("asan", "ubsan", "tsan", "nosan"))
