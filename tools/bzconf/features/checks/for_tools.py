"""Asks the checks for the tools that run during a build.

Bazel compiles those for this machine's baseline, optimised, and with `--host_copt` for `--copt`.
"""

import re
from collections.abc import Collection, Mapping

from bzconf.engine import toolchain_proof
from bzconf.engine.records import Config
from bzconf.engine.selection import Selection
from bzconf.features.checks import answers
from bzconf.features.checks.cases import Case, CheckResult, own_text
from bzconf.features.checks.sensitivity import Included, can_differ
from bzconf.machine import cpu
from bzconf.toolchain.flags import BuildFlags
from bzconf.workspace.project.model import Check

_CHANGES_NO_ANSWER = re.compile(r"-g\d?|[-/]DBZCONF_\w+|[-/]W(?![lap],).*")
_CHOOSES_A_LEVEL = re.compile(r"-m(arch|cpu|tune)=.*|[-/]arch:.*")
_BASELINE = Config("baseline", "cpu", (), "", seen_by=cpu.MACROS_OF_LEVELS)


def differing(
    selection: Selection,
    found: Mapping[str, CheckResult],
    varying: Collection[str],
    included: Included,
) -> dict[Check, CheckResult]:
    """The answers for tools that are not those in `found`. Some config changes the `varying`."""
    checks = _to_ask(selection, found, varying, included)
    if not checks or not toolchain_proof.builds_tools(selection):
        return {}
    cases = [Case(check, (), found[check.name].passed) for check in checks]
    results = zip(checks, answers.ask(selection.of_tools(), cases), strict=True)
    return {check: one for check, one in results if one.spelled != found[check.name].spelled}


def _to_ask(
    selection: Selection,
    found: Mapping[str, CheckResult],
    varying: Collection[str],
    included: Included,
) -> list[Check]:
    """Few checks can notice the mode or the CPU's level. Any of them may notice another flag."""
    checks = [check for check in selection.request.project.checks if found[check.name].was_asked]
    target, tool = selection.flags.build_flags(), selection.flags.build_flags(for_tools=True)
    unshared = _words(target) ^ _words(tool)
    is_level_alone = all(map(_CHOOSES_A_LEVEL.fullmatch, unshared))
    if selection.compiler.cross or target.env != tool.env or not is_level_alone:
        return checks
    return [
        check
        for check in checks
        if check.name in varying
        or _asks_of_mode(selection, check)
        or (unshared and can_differ(selection, check, found[check.name], _BASELINE, included))
    ]


def _words(flags: BuildFlags) -> set[str]:
    words = (*flags.copts, *flags.cxxopts, *flags.conlyopts, *flags.linkopts)
    return {word for word in words if not _CHANGES_NO_ANSWER.fullmatch(word)}


def _asks_of_mode(selection: Selection, check: Check) -> bool:
    for part in selection.parts.values():
        for config in part.configs:
            is_mode = config.axis == "mode" and config.seen_by
            if is_mode and re.search(config.seen_by, own_text(check)):
                return True
    return False
