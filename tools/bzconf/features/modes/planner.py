"""The configs that only set flags of Bazel's own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bzconf.engine.feature import Choice, Planner
from bzconf.engine.records import Config, Depth
from bzconf.engine.selection import Selection
from bzconf.engine.trial import Trial
from bzconf.workspace import settings

_MODE_SETTINGS = {"opt": "optimized", "dbg": "debug"}


@dataclass(frozen=True)
class ModesChoice(Choice):
    def configs(self, selection: Selection) -> Iterator[Config]:
        # A mode's flags can clash only with somebody's own, as a second _FORTIFY_SOURCE does.
        may_clash = selection.request.given.given_to_tools() or selection.compiler.registered
        depth = Depth.LINK if may_clash else Depth.NONE
        yield Config("opt", "mode", ("--compilation_mode=opt",), "Optimise.", depth)
        yield Config("dbg", "mode", ("--compilation_mode=dbg",), "Build for a debugger.", depth)
        yield Config(
            "monolithic",
            "linking",
            ("--dynamic_mode=off", settings.flag("_monolithic", True)),
            "Link the project's own libraries statically.",
        )
        yield Config(
            "short_logs",
            "logs",
            ("--output_filter=DONT_MATCH_ANYTHING", "--noverbose_failures"),
            "Hide compiler warnings.",
        )
        yield Config(
            "verbose_logs",
            "logs",
            ("--output_filter=", "--verbose_failures"),
            "Show every warning, and each command that fails.",
        )

    def settings(self, selection: Selection) -> Iterator[str]:
        request, mode = selection.request, None
        for flag in request.given.named("compilation_mode", "config"):
            if flag.name == "config" and flag.value in request.rc.configs:
                continue
            if flag.name == "compilation_mode" or flag.value in _MODE_SETTINGS:
                mode = flag.value
            elif flag.value == "monolithic":
                yield "monolithic"
        if mode in _MODE_SETTINGS:
            yield _MODE_SETTINGS[mode]


class ModesPlanner(Planner):
    def candidates(self, trial: Trial) -> Sequence[Choice]:
        return [ModesChoice()]


PLANNER = ModesPlanner()
