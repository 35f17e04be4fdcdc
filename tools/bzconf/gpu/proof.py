"""Proves a GPU language's command with a real device compile and link, and explains a failure."""

import re

from bzconf.base.errors import Change, Fix, Impossible
from bzconf.base.version import Version
from bzconf.engine.selection import Selection
from bzconf.gpu.language import Advice, Command, Language, Target
from bzconf.toolchain import sources, standards
from bzconf.toolchain.program import Program, Verdict


def for_family(language: Language, target: Target, selection: Selection) -> Target:
    """The toolkit's part for the CPU family that is built for."""
    if language.builds_for_other_cpus:
        return target.for_family(selection.compiler.triple.family)
    if selection.compiler.cross:
        raise Impossible(
            f"bzconf builds {language.title} code only for the CPU family that it runs on.",
            Fix(Change(language.name, False), ", or configure on such a machine."),
            option=language.name,
        )
    return target


def prove(language: Language, target: Target, selection: Selection, compiler: str) -> Command:
    """The first command with `compiler` that passes. Raises if none does."""
    refusals = []
    too_old = Version([0])  # A header that one clang misses in the toolkit, older ones miss too.
    for command in target.commands(selection, compiler):
        if command.clang and command.clang.version <= too_old:
            continue
        verdict = selection.prove(_program(language, target, selection, command))
        if verdict.ok:
            return command
        refusals.append(_refusal(language, target, selection, command, verdict))
        if command.clang and "file not found" in verdict.message:
            too_old = command.clang.version
    raise refusals[0]


def header_fault(language: Language, target: Target, selection: Selection, command: Command) -> str:
    """Why no source can include the target's doubtful header, or an empty text."""
    header = target.doubtful_header
    if not header or command.clang or selection.compiler.triple.family != "x86_64":
        return ""
    files = sources.quiet(language.source_name, f"#include <{header}>\n")
    program = Program(files, link=False, script=command.script, depends_on=tuple(command.files))
    verdict = selection.prove(target.runtime(selection).added_to(program))
    if verdict.ok:
        return ""
    pair = f"{target.toolkit} and {command.host}"
    return f"no {language.title} source can include <{header}> with {pair}"


def _program(language: Language, target: Target, selection: Selection, command: Command) -> Program:
    text = standards.assertion(selection.request.project.cxx) + language.source
    own = Program(
        sources.quiet(language.source_name, text),
        copts=command.proof_copts,
        script=command.script,
        quick_copts=command.quick_copts,
        device_link=language.links_device_code,
        depends_on=tuple(command.files),
    )
    return target.runtime(selection).added_to(own)


def _refusal(
    language: Language, target: Target, selection: Selection, command: Command, verdict: Verdict
) -> Impossible:
    if refusal := target.host_refusal(selection.request, command, verdict):
        return refusal
    details = [re.sub(r"^/\S*/", "", verdict.message)]
    if blamed := _flag_to_blame(language, selection, verdict):
        cause = f"{command} cannot {verdict.action} {language.title} code with {blamed}."
        return Impossible(cause, "correct the flag, or remove it.", details=details)
    option = f"{language.name}-path"
    usual = Advice(
        Fix("choose another compiler", Change("cc"), ", or another toolkit", Change(option), "."),
        option,
    )
    advice = target.advice(command, verdict) or usual
    hosted = "" if command.clang == command.host else f" and {command.host}"
    return Impossible(
        f"{command} cannot {verdict.action} for {target.archs_text} "
        f"with {language.title} {target.toolkit.version}{hosted}.",
        advice.fix,
        details=details,
        option=advice.option,
    )


def _flag_to_blame(language: Language, selection: Selection, verdict: Verdict) -> str | None:
    """A compile costs seconds, so a flag is blamed only if the message names it."""
    answers, option = selection.request.answers, f"{language.name}-copt"
    message = verdict.message.replace("-Werror=", "-W").replace("-Werror,", "")
    for word in answers.words(option) if option in answers.options else ():
        if word.lstrip("-").partition("=")[0] in message:
            return f"{word}{answers.source_note(option)}"
    for flag, word in selection.flags.passed_by("copt", "cxxopt"):
        named = word.replace("-Werror=", "-W").removeprefix("-std=")
        if flag.line.is_given and len(named) > 3 and named in message:
            return flag.cited
    return None
