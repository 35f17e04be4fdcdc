"""What a feature adds to bzconf's interface. It imports quickly, since `--help` needs it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bzconf.answers.option import Option, Value
from bzconf.workspace.project.model import Limit
from bzconf.workspace.settings import Setting


class KnownFailure(NamedTuple):
    """A failure of `bzconf build`. The texts may name the pattern's groups, as in `{what}`."""

    pattern: str
    cause: str
    fix: str


class PackagePart(NamedTuple):
    """A feature's names in the committed package."""

    settings: Mapping[str, Sequence[Setting]] = {}  # Under their headings in the BUILD file.
    macros: tuple[str, ...] = ()  # The settings that config.h has.
    string_flags: tuple[str, ...] = ()  # Private flags.
    libraries: tuple[str, ...] = ()  # Each is `cc:NAME`, and is set by the flag `_NAME`.
    rules: tuple[str, ...] = ()  # The functions of its `rules/FEATURE.bzl`, for defs.bzl.
    rules_file: str = ""  # The name of that file, if it is not the feature's.
    gpu_runtime: str = ""  # For a GPU language, its runtime library, named as those above are.


class Declaration(NamedTuple):
    options: tuple[Option, ...] = ()
    configs: Mapping[str, Mapping[str, Value]] = {}  # Each with the answers that it stands for.
    limits: Mapping[str, Limit] = {}  # Its keys of `requires`.
    package: PackagePart = PackagePart()
    is_optional: bool = False  # A project has it only if `uses` names it, or is absent.
    # The names in the JSON plan that are below a key which may be null.
    plan_names: tuple[str, ...] = ()
    # `bzconf build` takes the ambient variables from the last run. It takes a search variable
    # from the last run only if the variable is unset now.
    ambient_variables: tuple[str, ...] = ()
    search_variables: tuple[str, ...] = ()
    failures: tuple[KnownFailure, ...] = ()
