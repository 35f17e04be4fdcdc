"""A config for each sanitizer, under which a report has files and lines, and fails its test."""

import os

from bzconf.engine.feature import Feature, only
from bzconf.engine.records import Config, Contribution, Depth, each
from bzconf.engine.selection import Selection
from bzconf.toolchain.compiler import is_awkward

_SANITIZERS = {
    "asan": ("address", "AddressSanitizer."),
    "ubsan": ("undefined", "UndefinedBehaviorSanitizer."),
    "tsan": ("thread", "ThreadSanitizer."),
}
_NONE = "-fno-sanitize=all"  # Sanitizers add up, so each config starts with this.
_FOR_REPORTS = ("-g", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls")
_SEEN_BY = "__SANITIZE_|_sanitizer"


def configure(selection: Selection) -> Contribution:
    if selection.compiler.cl:
        return Contribution()
    offered = [_config(name, selection) for name in _SANITIZERS if name in selection.request.offer]
    flags = (f"--copt={_NONE}", f"--linkopt={_NONE}")
    none = Config("nosan", "sanitizer", flags, "No sanitizer.", Depth.COMPILE, seen_by=_SEEN_BY)
    return Contribution(configs=[*offered, none])


def _config(name: str, selection: Selection) -> Config:
    kind, reason = _SANITIZERS[name]
    copts = [_NONE, f"-fsanitize={kind}", "-fno-sanitize-recover=all", *_FOR_REPORTS]
    linkopts = [_NONE, f"-fsanitize={kind}", *_runtime_flags(selection)]
    own = ["print_stacktrace=1"] if name == "ubsan" else []
    if name == "asan" and "cuda" in selection.settings:  # Its driver maps memory there.
        own = ["protect_shadow_gap=0"]
    options = ":".join([*own, *_symbolizer(selection)])
    flags = (*each("copt", copts), *each("linkopt", linkopts), "--strip=never")
    variable = f"{name.upper()}_OPTIONS"
    if options and not _is_given(selection, variable):
        flags += (f"--test_env={variable}={options}",)
    return Config(name, "sanitizer", flags, reason, Depth.LINK, seen_by=_SEEN_BY)


def _runtime_flags(selection: Selection) -> list[str]:
    """bzconf's BAZEL_LINKOPTS has these, but a toolchain or a later line may set that aside."""
    theirs = selection.request.given.variable("BAZEL_LINKOPTS")
    is_set_aside = selection.compiler.registered or (theirs and theirs.line.number)
    return selection.toolchain.runtime_link_flags() if is_set_aside else []


def _symbolizer(selection: Selection) -> list[str]:
    """gcc's runtime reads debug information itself. clang's needs a program for that."""
    is_clang = selection.compiler.family == "clang"
    clang = selection.compiler if is_clang else next(iter(selection.other_compilers), None)
    if clang:
        beside = os.path.join(os.path.dirname(os.path.realpath(clang.path)), "llvm-symbolizer")
        host = selection.request.host
        host.cache.watch([beside])
        if os.path.exists(beside):
            return []
        other = host.which("llvm-symbolizer") or host.which("addr2line")
        if other and not is_awkward(other):
            return [f"external_symbolizer_path={other}"]
    return []


def _is_given(selection: Selection, variable: str) -> bool:
    flags = selection.request.given.of_command("test")
    return any(flag.key == f"test_env={variable}" for flag in flags)


FEATURE = Feature(only(configure))
