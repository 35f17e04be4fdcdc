"""Takes in what the workspace itself has decided: its own flags, and its own toolchain."""

import dataclasses

from bzconf.answers.answers import Answer, Origin
from bzconf.answers.option import show
from bzconf.base.errors import Change, Fix, Impossible
from bzconf.engine.feature import Features
from bzconf.engine.records import Line
from bzconf.engine.request import Request
from bzconf.toolchain import workspace_files
from bzconf.toolchain.compiler import Compiler, is_awkward
from bzconf.toolchain.variables import NO_DETECTION


def adopt(request: Request, features: Features) -> Request:
    """`request` with its `given` flags, the answers that they amount to, and `registered`."""
    request, lines = _with_given(request, features)
    passed = {flag.value.partition("=")[0] for flag in request.given.named("action_env")}
    variables = {n: value for n, value in request.given.action_env().items() if n in passed}
    request.compilers.env = request.host.tool_env | variables
    request = _with_rc_answers(request, features)
    if request.rc_answers:  # They may have turned an option's lines on or off.
        request, lines = _with_given(request, features)
    return dataclasses.replace(request, registered=_registered(request, lines))


def _with_given(request: Request, features: Features) -> tuple[Request, list[Line]]:
    lines = [line for feature in features.values() for line in feature.given_lines(request)]
    lines += [Line((f"--config={name}",), "", "profile") for name in request.answers.configs]
    return dataclasses.replace(request, given=request.flags_with(lines)), lines


def _with_rc_answers(request: Request, features: Features) -> Request:
    found: dict[str, Answer] = {}
    for flag in request.given.named("config"):
        for declared in (
            request.declarations.values() if flag.value not in request.rc.configs else ()
        ):
            for name, value in declared.configs.get(flag.value, {}).items():
                found[name] = Answer(value, Origin.RC_FILE, f"{flag} at {flag.line.place}")
    for feature in features.values():
        found.update(feature.rc_answers(request))

    answers, warnings = request.answers, []
    for key, theirs in found.items():
        ours, option = answers[key], answers.options[key]
        mine, other = (f"{show(a.value)} (from {a.source})" for a in (ours, theirs))
        if request.rc.is_for_one_build and ours.value != theirs.value:
            found[key] = theirs._replace(origin=Origin.FLAG)
            answers = answers.having(key, found[key])
        elif not answers.asked_for(key):
            if answers.stated(key) and ours.value != theirs.value:
                warnings.append(f"{option.name} is {other}, not {mine}.")
            answers = answers.having(key, theirs)
        # Two names may stand for the same tool.
        elif ours.value != theirs.value and not option.names_tool:
            raise contradiction(f"{option.name} = {mine}", other, option.name)
    return dataclasses.replace(request, answers=answers, rc_answers=found, warnings=tuple(warnings))


def contradiction(ours: str, theirs: str, option: str) -> Impossible:
    return Impossible(
        f"{ours} contradicts the workspace's own {theirs}.",
        Fix("remove that flag of the workspace's, or ", Change(option, "auto"), " to follow it."),
        option=option,
    )


def _registered(request: Request, lines: list[Line]) -> Compiler | None:
    given, provers = request.given, request.provers
    if environment := request.host.environment:
        for flag in workspace_files.toolchain_flags(given):
            is_choosing = flag.name in ("extra_toolchains", "crosstool_top")
            if is_choosing and provers.may_resolve(given) and _resolved(request, lines):
                raise Impossible(
                    f"{flag.cited} would put another compiler in place of that of {environment}.",
                    Fix("remove that flag, or ", Change("environment", "system"), "."),
                )
        return None
    if not provers.may_resolve(given):
        switch = given.variable(NO_DETECTION)
        is_alone = not request.modules.may_register and not given.named("extra_toolchains")
        if switch and given.value_of(switch) == "1" and is_alone:
            raise Impossible(
                f"{switch.cited} turns Bazel's own C++ toolchain off, and no other is registered.",
                "remove it, or register a toolchain.",
            )
        return None
    return _resolved(request, lines)


def _resolved(request: Request, lines: list[Line]) -> Compiler | None:
    given, provers = request.given, request.provers
    # Bazel may set its automatic toolchain up even so, and fails where plain `gcc` is missing.
    usable = [c for c in request.compilers.working() if not c.cross and not is_awkward(c.path)]
    if usable and not given.variable("CC") and not request.host.which("gcc"):
        lines = [*lines, Line((f"--repo_env=CC={usable[0].path}",), "", "cc")]
    ours = set(request.config_names) - set(request.rc.configs)
    lines = [*lines, *(Line(("--logging=3",), "", "", name) for name in sorted(ours))]
    return provers.through_bazel.resolve(request.flags_with(lines))
