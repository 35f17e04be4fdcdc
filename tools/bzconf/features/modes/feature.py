"""The configs that only set flags of Bazel's own."""

from bzconf.engine.feature import Feature, only
from bzconf.engine.records import Config, Contribution, Depth
from bzconf.engine.request import Request
from bzconf.engine.selection import Selection
from bzconf.workspace import settings

_MODE_SETTINGS = {"opt": "optimized", "dbg": "debug"}
_OF_OPTIMISING = "NDEBUG|__OPTIMIZE__|__NO_INLINE__|_FORTIFY_SOURCE|__PIC__|__pic__"
_FOR_EVERY_COMPILER = (
    Config(
        "monolithic",
        "linking",
        ("--dynamic_mode=off", settings.flag("_monolithic", True)),
        "Link the project's own libraries statically.",
    ),
    Config(
        "short_logs",
        "logs",
        ("--output_filter=DONT_MATCH_ANYTHING", "--noverbose_failures"),
        "Hide compiler warnings.",
    ),
    Config(
        "verbose_logs",
        "logs",
        ("--output_filter=", "--verbose_failures"),
        "Show every warning, and each command that fails.",
    ),
)


def configure(selection: Selection) -> Contribution:
    on = _settings(selection.request)
    # A mode's flags can clash only with somebody's own, such as _FORTIFY_SOURCE or --fission=dbg.
    given = selection.request.given
    own_flags = given.given_to_tools() or selection.request.provers.beyond_direct(given)
    may_clash = own_flags or selection.compiler.registered
    depth = Depth.LINK if may_clash else Depth.NONE
    modes = []
    for name, reason in (("opt", "Optimise."), ("dbg", "Build for a debugger.")):
        seen_by = _OF_OPTIMISING if (name == "opt") != ("optimized" in on) else ""
        flags = (f"--compilation_mode={name}",)
        modes.append(Config(name, "mode", flags, reason, depth, seen_by=seen_by))
    return Contribution(configs=[*modes, *_FOR_EVERY_COMPILER], settings=on)


def _settings(request: Request) -> list[str]:
    on, mode = [], ""
    for flag in request.given.named("compilation_mode", "config"):
        if flag.name == "config" and flag.value in request.rc.configs:
            continue
        if flag.name == "compilation_mode" or flag.value in _MODE_SETTINGS:
            mode = flag.value
        elif flag.value == "monolithic":
            on.append("monolithic")
    return [*on, _MODE_SETTINGS[mode]] if mode in _MODE_SETTINGS else on


FEATURE = Feature(only(configure))
