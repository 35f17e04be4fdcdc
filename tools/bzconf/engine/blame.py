"""Finds the flag, or the choice, that made the toolchain's proof fail."""

import bisect
import re
from collections.abc import Callable

from bzconf.base.errors import Change, Fix, Impossible
from bzconf.engine.selection import Selection
from bzconf.toolchain import standards
from bzconf.toolchain.program import Program, Verdict
from bzconf.workspace.rc.effective import Flag
from bzconf.workspace.rc.flag_table import COMPILER_FLAGS

_STATUS_ACTION = "BazelWorkspaceStatusAction"


def given_flag(
    selection: Selection, program: Callable[..., Program], verdict: Verdict
) -> Flag | None:
    """The flag of somebody's own that causes the failure, if one does."""
    flags = selection.flags
    if _STATUS_ACTION in verdict.output and (status := flags.last("workspace_status_command")):
        return status
    for_tools = program(selection).as_tool
    suspects = [
        flag
        for flag in (*flags.given_to_tools(), *selection.request.provers.beyond_direct(flags))
        if flag.name.startswith("host_") == for_tools or flag.name.endswith("_env")
    ]
    suspects = list(dict.fromkeys(suspects))
    words = re.findall(r"[^\s'\"`,:;]+", re.sub(r"\[-W.*\]$", "", verdict.message))
    quoted = [flag for flag in suspects if flag.value.startswith("-") and flag.value in words]
    if quoted:
        return quoted[0]
    # Without the flags that follow, an assertion might fail first and hide the fault.
    plain = program(selection, with_assertions=verdict.is_assertion)

    def fails_alike(count: int) -> bool:
        again = selection.prove(plain, flags.without(suspects[count:]))
        return _essence(again) == _essence(verdict)

    if not suspects or fails_alike(0):
        return None
    count = bisect.bisect_left(range(1, len(suspects)), True, key=fails_alike) + 1
    return suspects[count - 1]


def _essence(verdict: Verdict) -> tuple[str, str]:
    """A failure without its line numbers and file names, so that two runs can be compared."""
    return verdict.stage, re.sub(r"\S*[./]\w\S*|\d+", "", verdict.message)


def of_flag(selection: Selection, flag: Flag, verdict: Verdict, *, for_tools: bool) -> Impossible:
    request, compiler = selection.request, selection.compiler
    if flag.name == "workspace_status_command":
        return Impossible(
            f"Bazel cannot run {flag.cited}.",
            "make that command run in the workspace, as with `chmod +x`, and have it exit 0.",
            details=[line for line in verdict.output.splitlines() if flag.value in line][-1:],
        )
    if for_tools and selection.tools:
        compiler = selection.tools.compiler
    option = request.answers.options.get(flag.line.option or "")
    what = f"{flag.value} (from {flag.line.place})" if option and option.is_list else flag.cited
    # A file's name says little without the flag before it.
    alike = [other for other in selection.flags.named(flag.name) if other.line == flag.line]
    if not flag.value.startswith("-") and flag in alike[1:] and flag.name in COMPILER_FLAGS:
        what = f"{alike[alike.index(flag) - 1].value} {flag.value} (from {flag.line.place})"
    fix = "correct the flag, or remove it."
    if option and option.is_list:
        fix = f"correct the flag, or drop it (a saved one with --unset {option.name})."
    if compiler.cl and (year := standards.named_by(flag.value)) and "std=" in flag.value:
        fix = f"write {standards.flag(year, compiler)}, which is this compiler's spelling."
    if compiler.cl and not option:
        fix += " A flag for other systems belongs on a `build:linux` or `build:macos` line."
    if verdict.is_outside_include:
        fix = "reach those headers through a cc_library, or through a pkg-config check."
    elif request.provers.names_workspace_file(flag):
        fix = "list that file in the targets that need it: Bazel's sandbox hides it from others."
    return Impossible(
        f"{compiler} cannot {verdict.action}{' a tool' if for_tools else ''} with {what}.",
        fix,
        details=[verdict.message],
        option=option.name if option else None,
    )


def of_choices(
    selection: Selection, program: Callable[..., Program], verdict: Verdict
) -> Impossible:
    """Add the features one at a time, to find the first whose lines the compiler cannot take."""
    names = list(selection.choices)
    for count, name in enumerate(names if not selection.default else (), 1):
        partial = selection.changed(choices={n: selection.choices[n] for n in names[:count]})
        flags = partial.flags.without(partial.flags.given_to_tools())
        if not (step := partial.prove(program(partial), flags)).ok:
            return _refusal(selection, name, step)
    return _refusal(selection, names[0], verdict)


def _refusal(selection: Selection, feature: str, verdict: Verdict) -> Impossible:
    if refusal := selection.parts[feature].refusal:
        return refusal(verdict)
    return Impossible(
        f"{selection.compiler} cannot {verdict.stage} with the flags that bzconf adds.",
        Fix("choose another compiler", Change("cc"), "."),
        details=[verdict.message],
    )
