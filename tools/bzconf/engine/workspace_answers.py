"""Takes in what the workspace itself has decided: its own flags, and its own toolchain."""

import dataclasses

from bzconf.answers.answers import Answer, Origin
from bzconf.answers.option import show
from bzconf.base.errors import Impossible
from bzconf.engine.feature import Features
from bzconf.engine.records import Line
from bzconf.engine.request import Request
from bzconf.toolchain.compiler import Compiler, is_awkward
from bzconf.toolchain.variables import NO_DETECTION


def adopt(request: Request, features: Features) -> Request:
    """`request` with its `given` flags, the answers that they amount to, and `registered`."""
    lines = [line for feature in features.values() for line in feature.given_lines(request)]
    lines += [Line((f"--config={name}",), "", "profile") for name in request.answers.configs]
    request = dataclasses.replace(request, given=request.flags_with(lines))
    passed = {flag.value.partition("=")[0] for flag in request.given.named("action_env")}
    variables = {n: value for n, value in request.given.action_env().items() if n in passed}
    request.compilers.env = request.host.tool_env | variables
    request = _with_rc_answers(request, features)
    return dataclasses.replace(request, registered=_registered(request, lines))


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
        if not answers.asked_for(key):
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
        f"remove that flag of the workspace's, or leave the choice to it with --{option} auto.",
        option=option,
    )


def _registered(request: Request, lines: list[Line]) -> Compiler | None:
    given, provers = request.given, request.provers
    if not provers.may_resolve(given):
        switch = given.variable(NO_DETECTION)
        is_alone = not request.modules.toolchain_calls() and not given.named("extra_toolchains")
        if switch and given.value_of(switch) == "1" and is_alone:
            raise Impossible(
                f"{switch.cited} turns Bazel's own C++ toolchain off, and no other is registered.",
                "remove it, or register a toolchain.",
            )
        return None
    # Bazel may set its automatic toolchain up even so, and fails where plain `gcc` is missing.
    usable = [c for c in request.compilers.working() if not c.cross and not is_awkward(c.path)]
    if usable and not given.variable("CC") and not request.host.which("gcc"):
        lines = [*lines, Line((f"--repo_env=CC={usable[0].path}",), "", "cc")]
    ours = set(request.config_names) - set(request.rc.configs)
    lines = [*lines, *(Line(("--logging=3",), "", "", name) for name in sorted(ours))]
    return provers.through_bazel.resolve(request.flags_with(lines))
