"""A project declares its options and checks itself, in its project file."""

from bzconf.base.paths import PACKAGE
from bzconf.engine.declaration import Declaration, KnownFailure

DECLARATION = Declaration(
    failures=(
        KnownFailure(
            rf"//{PACKAGE}/cc:(?P<name>\w+) .*\n(.*\n)?.*:_not_found",
            "the target needs the library of the check {name}, which failed on this machine.",
            "`bzconf explain {name}` says why.",
        ),
    )
)
