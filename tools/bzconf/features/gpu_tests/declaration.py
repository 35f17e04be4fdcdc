"""This feature has no option, setting or config."""

from bzconf.engine.declaration import Declaration

DECLARATION = Declaration()
