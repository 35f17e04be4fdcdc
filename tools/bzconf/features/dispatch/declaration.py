"""Dispatch has a rule, and nothing to configure."""

from bzconf.engine.declaration import Declaration, PackagePart

DECLARATION = Declaration(package=PackagePart(rules=("cpu_dispatch_library",)), is_optional=True)
