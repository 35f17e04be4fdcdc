"""What a feature adds to a plan. The proofs, the files and `explain` all read these records."""

import enum
import json
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from bzconf.answers.option import Value
from bzconf.base.errors import Impossible
from bzconf.base.paths import LATE_RC, RC
from bzconf.state.files import File
from bzconf.state.machine_package import MachinePackage
from bzconf.toolchain.program import Verdict
from bzconf.workspace.rc.reader import RcLine

if TYPE_CHECKING:  # A project with no dependencies is spared the import of their finders.
    from bzconf.libraries.dependency import Dependency
    from bzconf.libraries.resolve import Result
_LABEL = 10


class Line(NamedTuple):
    """One line of an rc file. `topic` names the decision that caused it.

    `reason` must not say where an answer came from: a flag of one run is a saved answer in the
    next, and the file must not change. `source` says that, for a line that somebody spelled out.
    """

    flags: tuple[str, ...]
    reason: str
    topic: str
    config: str | None = None
    command: str = "build"
    source: str = ""
    # It goes in the late rc file, which Bazel reads after the project's own lines.
    late: bool = False
    proved: bool = True  # False for what has no bearing on a proof, or would disturb one.

    @property
    def words(self) -> tuple[str, ...]:
        return (self.as_rc_line().head, *self.flags)

    def as_rc_line(self, file: str | None = None) -> RcLine:
        name = file or (LATE_RC if self.late else RC)
        return RcLine(name, 0, self.command, self.config, self.flags, self.source, self.topic)


class Replacement(NamedTuple):
    """A new value for a flag of the home rc file, which no line of the workspace's can follow."""

    command: str
    flag: str
    old: str
    new: str

    def policy(self) -> str:
        old, new = (json.dumps(text, ensure_ascii=False) for text in (self.old, self.new))
        change = f"disallow_values {{ disallowed_values: {old} new_value: {new} }}"
        return f'flag_policies {{ commands: "{self.command}" flag_name: "{self.flag}" {change} }}'


class Depth(enum.Enum):
    """How far a config is proved."""

    NONE = enum.auto()  # Another proof covers it.
    COMPILE = enum.auto()
    LINK = enum.auto()


class Config(NamedTuple):
    """Of the configs on one `axis`, the last one that Bazel is given wins completely."""

    name: str
    axis: str
    flags: tuple[str, ...]
    reason: str
    depth: Depth = Depth.NONE
    assertions: str | None = None  # These replace those of the feature that offers the config.
    # A pattern for the macros that this config changes. Only a header that mentions one of them can
    # compile differently under it.
    seen_by: str = ""

    def line(self) -> Line:
        return Line(self.flags, self.reason, self.axis, self.name)


class Decision(NamedTuple):
    """With no `source`, it is that of the option with this name."""

    name: str
    value: str
    source: str = ""
    remarks: tuple[str, ...] = ()  # What was passed over and why, and what held the value back.
    is_minor: bool = False  # `explain` shows it only when asked for it by name.


class Row(NamedTuple):
    """A heading of a summary, and its lines."""

    label: str
    values: Iterable[str]


class Provided(NamedTuple):
    """What a feature has found that a project's dependencies and checks may use."""

    libraries: Mapping[str, "Result"] = {}  # By the names that a project may ask for.
    prefixes: tuple[Path, ...] = ()  # More places to look in.
    under_setting: Mapping[str, "Dependency"] = {}  # What a check gets, by its `when`.
    from_source: Mapping[str, str] = {}  # Each dependency that takes its fallback, by its setting.


class Contribution(NamedTuple):
    """All that one feature adds to a plan."""

    # What is written.
    lines: Sequence[Line] = ()
    replacements: Sequence[Replacement] = ()
    configs: Sequence[Config] = ()
    compiler_flags: Sequence[str] = ()  # Those of its flags that must change with the compiler.
    packages: Sequence[MachinePackage] = ()
    files: Mapping[str, File] = {}  # Other files that its lines point to.
    # Whether `.bazelrc` must import the late rc file. That file is committed, so this is true if
    # any machine could need such lines, even if this one does not.
    needs_late_import: bool = False
    # Given the flags of any line, this returns more flags for that line.
    mirror: Callable[[Sequence[str]], Iterable[str]] | None = None
    # Patterns for the flags on Bazel's command line under which its lines would not hold.
    follows: Sequence[str] = ()

    # What the toolchain's proof uses.
    assertions: str = ""  # C++ text that compiles only if its lines took effect.
    refusal: Callable[[Verdict], Impossible] | None = None  # For when its lines are to blame.

    # What later features use.
    settings: Sequence[str] = ()  # Those that match in the default configuration.
    provided: Provided = Provided()
    # Each library of this machine that a build may link, with the name that the project gives it.
    libraries: Sequence[tuple[str, "Dependency"]] = ()
    tool_paths: Sequence[str] = ()  # What actions run or read outside the workspace.
    watched: Sequence[str] = ()  # Files whose content its lines depend on.
    awaited: Sequence[str] = ()  # Files whose arrival would change its lines.
    megabytes_per_job: int = 1024
    # The tag of the tests that need the kind of GPU that the feature builds for.
    test_tag: str = ""

    # What is reported.
    left_out: Mapping[str, str] = {}  # Why a config is not offered.
    warnings: Sequence[str] = ()
    decisions: Sequence[Decision] = ()
    summary: Sequence[Row] = ()
    json: Mapping[str, Any] = {}
    # The value that was chosen for each option: as a person would type it, and as a short title.
    found: Mapping[str, tuple[Value, str]] = {}


def each(name: str, values: Iterable[str]) -> tuple[str, ...]:
    """`--name=value` for each value."""
    return tuple(f"--{name}={value}" for value in values)


def briefly(items: Sequence[str], separator: str = ", ", most: int = 8) -> str:
    """For a summary, which must fit a screen however much the project has."""
    rest = f" and {len(items) - most} more" if len(items) > most else ""
    return separator.join(items[:most]) + rest


def as_lines(rows: Iterable[Row]) -> list[str]:
    found = []
    for label, values in rows:
        for index, value in enumerate(values):
            found += textwrap.wrap(
                value,
                79,
                initial_indent=("" if index else label).ljust(_LABEL),
                subsequent_indent=" " * _LABEL,
                break_long_words=False,
                break_on_hyphens=False,
            )
    return found
