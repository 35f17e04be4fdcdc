"""Proves that a selection's compiler builds programs and tools, and finds its linker."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace

from bzconf.base.errors import Change, Fix, Impossible, first
from bzconf.engine import blame, compilers
from bzconf.engine.request import Request
from bzconf.engine.selection import Selection
from bzconf.engine.workspace_answers import contradiction
from bzconf.toolchain import sources
from bzconf.toolchain.binutils import Linker
from bzconf.toolchain.compiler import Compiler
from bzconf.toolchain.program import Program, Verdict
from bzconf.toolchain.provers import Method
from bzconf.toolchain.toolchain import Toolchain

_TOOL = Program(sources.quiet("main.cc", sources.CXX), as_tool=True, runs=True)


def draft_toolchain(request: Request, compiler: Compiler) -> Toolchain:
    """With the linker that is likeliest to pass."""
    toolchain = Toolchain(compiler, request.compilers.binutils(compiler))
    return replace(toolchain, linker=_linkers(request, toolchain)[0])


def _linkers(request: Request, toolchain: Toolchain) -> list[Linker | None]:
    found, stated = toolchain.binutils.linkers, request.answers.text("linker")
    theirs = request.rc_answers.get("linker")
    if theirs and theirs.value != stated:
        ours = f"the linker {stated}{request.answers.source_note('linker')}"
        raise contradiction(ours, f"{theirs.value} (from {theirs.source})", "linker")
    if stated and request.host.environment and stated not in [linker.name for linker in found]:
        raise Impossible(
            f"{request.host.environment} has no linker {stated}"
            f"{request.answers.source_note('linker')}.",
            Fix(Change("linker", "auto"), ". It can have bfd, and lld if that is a package of it."),
            option="linker",
        )
    if stated:
        return [next((linker for linker in found if linker.name == stated), Linker(stated))]
    return list(found) or [None]


def prove(draft: Selection) -> Selection:
    if draft.tools:
        draft = _prove_cross_tools(draft, draft.tools.compiler.family)
    programs = [_program] if draft.tools else [_program, _tool]
    linkers = _linkers(draft.request, draft.toolchain)
    linkers.sort(key=lambda linker: bool(linker and linker.name in draft.last_linkers))
    draft = with_linker(draft, linkers[0])
    if _is_plain(draft) and draft.prove(_program(draft)._replace(runs=True)).ok:
        return draft
    return _first_that_links((with_linker(draft, linker) for linker in linkers), programs)


def builds_tools(selection: Selection) -> bool:
    """Only a workspace with its own toolchain may be unable to, and yet be accepted."""
    return not selection.compiler.registered or selection.prove(_TOOL).ok


def with_linker(selection: Selection, linker: Linker | None) -> Selection:
    if linker == selection.toolchain.linker:
        return selection
    return selection.changed(toolchain=replace(selection.toolchain, linker=linker))


def later_linkers(selection: Selection) -> list[Linker]:
    """Those that were not tried, since the selection's own linker came first and passed."""
    linkers = _linkers(selection.request, selection.toolchain)
    return list(filter(None, linkers[linkers.index(selection.toolchain.linker) + 1 :]))


def _is_plain(draft: Selection) -> bool:
    """Whether tools and programs are built alike, apart from bzconf's own flags.

    Then one program that links and starts proves both.
    """
    request, flags = draft.request, draft.flags
    is_direct = request.provers.method(draft.compiler, flags) == Method("direct")
    has_own_env = flags.action_env() != flags.action_env(for_tools=True)
    is_special = draft.tools or has_own_env or flags.given_to_tools() or request.answers.configs
    return is_direct and not is_special


def _prove_cross_tools(draft: Selection, family: str) -> Selection:
    def attempt(compiler: Compiler) -> Selection:
        toolchain = draft_toolchain(draft.request, compiler)
        linkers = _linkers(draft.request, toolchain)
        selections = (draft.changed(tools=replace(toolchain, linker=x)) for x in linkers)
        return _first_that_links(selections, [_tool])

    return first(tool_compilers(draft.request, family), attempt, Impossible("", ""))


def tool_compilers(request: Request, family: str) -> list[Compiler]:
    """The compilers for a cross build's tools.

    They must be of the cross compiler's family, since the settings `:gcc` and `:clang` are the same
    for tools.
    """
    found = [request.registered] if request.registered else compilers.installed(request, family)
    if not found or found[0].family != family:
        raise Impossible(
            f"a cross build with {family} also needs a {family} for this machine.",
            "install one: it compiles the tools that run during the build.",
        )
    return found


def _program(selection: Selection, *, with_assertions: bool = True) -> Program:
    assertions = selection.assertions if with_assertions else ""
    files = sources.quiet("main.cc", assertions + sources.LIBRARY + sources.CXX)
    return Program(files | sources.quiet("part.c", sources.C))


def _tool(selection: Selection, *, with_assertions: bool = True) -> Program:
    return _TOOL


def _first_that_links(
    selections: Iterable[Selection], programs: list[Callable[..., Program]]
) -> Selection:
    """`selections` differ in their linkers. If none links, the system's own gets the blame."""
    failures = {}
    for selection in selections:
        verdicts = selection.prove_all([program(selection) for program in programs])
        if not any(verdict.stage == "link" for verdict in verdicts):
            break
        linker = (
            selection.tools if programs == [_tool] and selection.tools else selection.toolchain
        ).linker
        failures[linker and linker.name] = selection, verdicts
    else:
        selection, verdicts = failures.get("bfd", (selection, verdicts))
    for program, verdict in zip(programs, verdicts, strict=True):
        if not verdict.ok:
            selection = _if_it_builds_anyway(selection, program, verdict)
    return selection


def _if_it_builds_anyway(
    selection: Selection, program: Callable[..., Program], verdict: Verdict
) -> Selection:
    """The selection, if the workspace builds in spite of this failure. Else raises."""
    if program is _tool and selection.flags.named("action_env"):
        sharing = selection.changed(tools_share_env=True)
        if sharing.prove(_TOOL).ok:
            return sharing
    if program is _tool and verdict.stage == "analyse" and selection.compiler.registered:
        warning = f"C++ tools cannot be built for this machine: {verdict.message}"
        return replace(selection, warnings=(*selection.warnings, warning))
    flag = blame.given_flag(selection, program, verdict)
    if not flag:
        raise blame.of_choices(selection, program, verdict)
    if program is _program and flag.name == "copt" and flag.line.number:
        whole = _program(selection)
        no_c = whole._replace(files={n: t for n, t in whole.files.items() if "part.c" not in n})
        if selection.prove(no_c).ok and not _has_c_sources(selection.request):
            warning = (
                f"{selection.compiler.family} cannot compile C with {flag.cited}; this workspace "
                "has no C file, but a dependency may. Fix: make it a --cxxopt."
            )
            return replace(selection, warnings=(*selection.warnings, warning))
    raise blame.of_flag(selection, flag, verdict, for_tools=program is _tool)


def _has_c_sources(request: Request) -> bool:
    for _, folders, names in os.walk(request.workspace):
        folders[:] = [name for name in folders if not name.startswith(".")]
        if any(name.endswith(".c") for name in names):
            return True
    return False
