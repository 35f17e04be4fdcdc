"""`bzconf import`: runs upstream's tool, turns its tests into checks, and compares the headers."""

import codecs
import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bzconf import features
from bzconf.answers.resolve import Inputs
from bzconf.base.errors import Impossible, Malformed
from bzconf.base.paths import PACKAGE, PROJECT_FILE
from bzconf.base.render import render
from bzconf.commands import configure, stages
from bzconf.emit import starter
from bzconf.engine.detector import Detector
from bzconf.importer import comparison, project_text, settling, templates, upstream
from bzconf.importer.findings import Entry, Findings
from bzconf.importer.port import Call, Port
from bzconf.state import transaction
from bzconf.state.files import File, current
from bzconf.workspace.project import loader, names
from bzconf.workspace.project.model import Project, choice_setting


class Imported(NamedTuple):
    build_text: str
    added: int  # How many checks.
    calls: list[Call]
    disputed: set[str]  # Frozen, since bzconf's check has another answer than upstream's test.
    differing: dict[str, list[str]]  # For each template, the macros that are not as upstream's.


def run(
    workspace: Path, paths: Sequence[Path], arguments: Sequence[str], tell: Callable[[str], None]
) -> Imported:
    """`arguments` are for upstream's tool."""
    wanted = list(dict.fromkeys(templates.read(workspace, path) for path in paths))
    if len({template.out for template in wanted}) < len(wanted):
        raise Malformed("two of these templates make the same file.", "name one of the two.")
    loader.load(workspace, features.builtins())  # A fault in it need not wait for upstream's tool.
    findings = Findings()
    with tempfile.TemporaryDirectory(prefix="bzconf-") as folder:
        scratch = Path(folder).resolve()
        for number, one in enumerate(upstream.runs_for(workspace, wanted)):
            tell(f"This runs upstream's code: its {one.tool.NAME}, on a copy of {one.top}.")
            upstream.run(one, workspace, scratch / str(number), arguments, findings)
        findings.filled.sort(key=lambda filled: wanted.index(filled.template))
        tell("Holding bzconf's answers against upstream's...")
        return adopt(workspace, findings, scratch)


def adopt(workspace: Path, findings: Findings, scratch: Path) -> Imported:
    """Adds the checks to the project file. What that already has stays, and wins."""
    prover, builtins = _Prover(scratch), features.builtins()
    settled = settling.settle(findings, prover.ask)
    reserved = [name.partition(":")[2] for name in names.reserved()]
    port = Port(settled, [*reserved, *builtins.settings])
    checks, before = port.checks(), loader.load(workspace, builtins)
    own = {setting.name for setting in before.settings} | {o.identifier for o in before.own_options}
    theirs = {macro for macro, name in _macros(before).items() if name not in checks}
    for call in port.calls:
        call.leave_out(theirs)
    added = {name: entry for name, entry in checks.items() if name not in own}
    for entry in (entry for entry in added.values() if entry.get("macro") in theirs):
        del entry["macro"]

    old = current(workspace / PROJECT_FILE)
    encoding: str = json.detect_encoding(old or b"")
    if encoding == "utf-16":
        encoding += "-be" if (old or b"").startswith(codecs.BOM_UTF16_BE) else "-le"
    text = _new_project(workspace) if old is None else old.decode(encoding)
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    text = project_text.with_checks(text.removeprefix(mark), added)
    if not (added or before.has_check_rules):
        text = project_text.with_empty_section(text)
    project = loader.load(workspace, builtins, {PROJECT_FILE: text.encode()})
    values, settings = prover.macros(project)
    differing = {
        call.filled.template.path: comparison.differing(call, values, settings, scratch)
        for call in port.calls
    }
    if (new := (mark + text).encode(encoding)) != old:
        with transaction.locked(workspace):
            transaction.commit(workspace, {PROJECT_FILE: File(new)})
    calls = {re.sub(r"\W", "_", call.filled.template.out): call for call in port.calls}
    build = render("importer/text/BUILD", package=PACKAGE, calls=calls, disputed=settled.disputed)
    return Imported(build, len(added), port.calls, settled.disputed, differing)


def _new_project(workspace: Path) -> str:
    header = starter.header_for(workspace)
    return f"version: 1\nuses: []\nheader: {{path: {header.path}, prefix: {header.prefix}}}\n"


def _macros(project: Project) -> dict[str, str]:
    """Each name that a template may use for something of the project's, with that thing's name."""
    stated = {need.setting: project.header.macro_of(need) for need in project.needs}
    stated |= {check.name: project.header.macro_of(check) for check in project.checks}
    for option in project.own_options:
        for name in (option.identifier, *(choice_setting(option, c) for c in option.choices)):
            stated[name] = project.header.macro(name)
    return {name.upper(): name for name in stated} | {macro: name for name, macro in stated.items()}


class _Prover:
    """Answers checks in an empty workspace, with the compiler that upstream's tool takes."""

    def __init__(self, scratch: Path) -> None:
        env = {name: value for name, value in os.environ.items() if not name.startswith("BZCONF_")}
        flags: dict[str, Any] = {"offer": ("none",), "cpu": "baseline", "proof": "direct"}
        if not env.get("CC") and (cc := shutil.which("cc")):
            flags["cc"] = cc
        (workspace := scratch / "proofs").mkdir()
        (workspace / "WORKSPACE").touch()
        self._inputs = Inputs(workspace, env, flags)
        self._host = configure.cached_host(self._inputs)

    def _load(self, checks: Mapping[str, Entry]) -> Project:
        text = json.dumps({"uses": [], "checks": checks}, ensure_ascii=False)
        unwritten = {PROJECT_FILE: text.encode(errors="replace")}
        return loader.load(self._inputs.workspace, features.builtins(), unwritten)

    def _plan(self, project: Project) -> dict[str, Any]:
        detector = Detector(self._host, self._inputs.workspace, {})
        return stages.run(self._inputs, project, detector, None).plan.to_json()

    def ask(self, checks: Mapping[str, Entry]) -> settling.Answers:
        readable = {name: entry for name, entry in checks.items() if self._is_readable(entry)}
        plan = self._plan(self._load(readable))
        return settling.Answers(plan["checks"], plan["settings"])

    def _is_readable(self, entry: Entry) -> bool:
        try:
            self._load({"test": entry})
        except Malformed:
            return False
        return True

    def macros(self, project: Project) -> tuple[dict[str, str | None], list[str]]:
        """Each of the project's macros, with its options' defaults; and the settings."""
        plain = self._load({})._replace(
            own_options=tuple(o._replace(required=False, bazelrc=()) for o in project.own_options),
            checks=tuple(check._replace(required=False) for check in project.checks),
            needs=tuple(need._replace(required=False) for need in project.needs),
            settings=project.settings,
        )
        try:
            plan = self._plan(plain)
        except Impossible as refusal:
            refusal.footer = "Nothing was written."
            raise
        answers = dict.fromkeys(plan["settings"], True) | plan["options"] | plan["checks"]
        values = {macro: answers.get(name) for macro, name in _macros(project).items()}
        texts = {
            macro: None if value is None or value is False else "1" if value is True else str(value)
            for macro, value in values.items()
        }
        return texts, plan["settings"]
