"""Proves that a selection's compiler builds programs and tools, and finds its linker."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace

from bzconf.base.errors import Impossible
from bzconf.engine import blame, compilers
from bzconf.engine.request import Request
from bzconf.engine.selection import Selection
from bzconf.engine.trial import Trial, first
from bzconf.engine.workspace_answers import contradiction
from bzconf.toolchain import binutils, sources
from bzconf.toolchain.binutils import Linker
from bzconf.toolchain.compiler import Compiler
from bzconf.toolchain.program import Program, Verdict
from bzconf.toolchain.toolchain import Toolchain

_TOOL = Program(sources.quiet("main.cc", sources.CXX), as_tool=True)


def draft_toolchain(request: Request, compiler: Compiler) -> Toolchain:
    """With the linker that is likeliest to pass."""
    toolchain = Toolchain(compiler, binutils.find(request.host, compiler, request.compilers.env))
    return replace(toolchain, linker=_linkers(request, toolchain)[0])


def _linkers(request: Request, toolchain: Toolchain) -> list[Linker | None]:
    found, stated = toolchain.binutils.linkers, request.answers.text("linker")
    theirs = request.rc_answers.get("linker")
    if theirs and theirs.value != stated:
        ours = f"the linker {stated}{request.answers.source_note('linker')}"
        raise contradiction(ours, f"{theirs.value} (from {theirs.source})", "linker")
    if stated:
        return [next((linker for linker in found if linker.name == stated), Linker(stated))]
    return list(found) or [None]


def prove(trial: Trial, draft: Selection) -> Selection:
    if draft.tools:
        draft = _prove_cross_tools(trial, draft, draft.tools.compiler.family)
    programs = [_program] if draft.tools else [_program, _tool]
    selections = [
        replace(draft, toolchain=replace(draft.toolchain, linker=linker))
        for linker in _linkers(trial.request, draft.toolchain)
    ]
    return _first_that_links(trial, selections, programs)


def _prove_cross_tools(trial: Trial, draft: Selection, family: str) -> Selection:
    def attempt(compiler: Compiler) -> Selection:
        toolchain = draft_toolchain(trial.request, compiler)
        linkers = _linkers(trial.request, toolchain)
        selections = [replace(draft, tools=replace(toolchain, linker=x)) for x in linkers]
        return _first_that_links(trial, selections, [_tool])

    return first(tool_compilers(trial.request, family), attempt, Impossible("", ""))


def tool_compilers(request: Request, family: str) -> list[Compiler]:
    """For a cross build. They are of the cross compiler's family, since tools see its `:gcc`."""
    found = [request.registered] if request.registered else compilers.installed(request, family)
    if not found or found[0].family != family:
        raise Impossible(
            f"a cross build with {family} also needs a {family} for this machine.",
            "install one: it compiles the tools that run during the build.",
        )
    return found


def _program(selection: Selection, *, with_assertions: bool = True) -> Program:
    choices = selection.choices.values() if with_assertions else ()
    assertions = "".join(choice.assertions(selection) for choice in choices)
    files = sources.quiet("main.cc", assertions + sources.LIBRARY + sources.CXX)
    return Program(files | sources.quiet("part.c", sources.C))


def _tool(selection: Selection, *, with_assertions: bool = True) -> Program:
    return _TOOL


def _first_that_links(
    trial: Trial, selections: Iterable[Selection], programs: list[Callable[..., Program]]
) -> Selection:
    """`selections` differ in their linkers. If none links, the system's own gets the blame."""
    failures = {}
    for selection in selections:
        verdicts = trial.prove_all(selection, [program(selection) for program in programs])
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
            selection = _excused(trial, selection, program, verdict)
    return selection


def _excused(
    trial: Trial, selection: Selection, program: Callable[..., Program], verdict: Verdict
) -> Selection:
    """The selection, if the workspace builds in spite of this failure. Else raises."""
    if program is _tool and selection.flags.named("action_env"):
        sharing = replace(selection, tools_share_env=True)
        if trial.prove(sharing, _TOOL).ok:
            return sharing
    if program is _tool and verdict.stage == "analyse" and selection.compiler.registered:
        warning = f"C++ tools cannot be built for this machine: {verdict.message}"
        return replace(selection, warnings=(*selection.warnings, warning))
    flag = blame.given_flag(trial, selection, program, verdict)
    if not flag:
        raise blame.of_choices(trial, selection, program, verdict)
    if program is _program and flag.name == "copt" and flag.line.number:
        whole = _program(selection)
        no_c = whole._replace(files={n: t for n, t in whole.files.items() if "part.c" not in n})
        if trial.prove(selection, no_c).ok and not _has_c_sources(trial.request):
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
