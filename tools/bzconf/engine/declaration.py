"""What a feature adds to bzconf's interface. It imports quickly, since `--help` needs it."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from bzconf.answers.option import Option, Value
from bzconf.workspace.project.model import Limit
from bzconf.workspace.settings import Setting


class KnownFailure(NamedTuple):
    """A failure of `bzconf build`. The texts may name the pattern's groups, as in `{what}`."""

    pattern: str
    cause: str
    fix: str


class Declaration(NamedTuple):
    options: tuple[Option, ...] = ()
    settings: Mapping[str, Sequence[Setting]] = {}  # Under their headings in the BUILD file.
    macros: tuple[str, ...] = ()  # The settings that config.h has.
    configs: tuple[str, ...] = ()
    config_answers: Mapping[str, Mapping[str, Value]] = {}  # Configs that stand for answers.
    limits: Mapping[str, Limit] = {}
    plan_names: tuple[str, ...] = ()  # Of the JSON plan, below a key that is null at times.
    test_tag: str = ""  # Of the tests that need one of the GPUs that it finds.
    string_flags: tuple[str, ...] = ()  # Private flags of the generated package.
    label_flags: tuple[str, ...] = ()
    template_values: Callable[[], Mapping[str, object]] = dict  # For its part of that package.
    # `bzconf build` takes these from the last run: the first kind always, the second if unset.
    ambient_variables: tuple[str, ...] = ()
    search_variables: tuple[str, ...] = ()
    failures: tuple[KnownFailure, ...] = ()
