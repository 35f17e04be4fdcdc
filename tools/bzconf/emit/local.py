"""The files under `.bzconf`, which hold facts of this machine, and the lines that import them."""

import codecs
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

from bzconf.emit.files import File, Files, current
from bzconf.emit.render import render
from bzconf.errors import Impossible
from bzconf.plan import execution
from bzconf.plan.assemble import Plan
from bzconf.plan.records import Line
from bzconf.project.modules import Modules
from bzconf.rcfile.reader import RcFiles
from bzconf.workspace import CREDENTIAL_HELPER, LATE_RC, RC

_NO_TRAVERSAL = "DONT_FOLLOW_SYMLINKS_WHEN_TRAVERSING_THIS_DIRECTORY_VIA_A_RECURSIVE_TARGET_PATTERN"


def rc_text(lines: Sequence[Line], command: str = "bzconf", *, for_query: bool = False) -> str:
    """`for_query` declares each config for the commands that do not build, too."""
    for word in (word for line in lines for word in line.flags if re.search("[\r\n]", word)):
        raise Impossible(
            f"{word!a} has a line break, which an rc file cannot hold.",
            "rename the folder, or correct the variable.",
        )
    return render("bazelrc", lines=lines, command=command, for_query=for_query)


def support_files(plan: Plan, modules: Modules) -> Files:
    """What the rc file points to."""
    files: Files = {}
    for package in plan.packages:
        repos = {name: modules.repo(name) for name in ("platforms", "rules_cc")}
        build = render(f"machine/{package.template}", **package.context, **repos)
        files |= {f"{package.folder}/{name}": File(link=to) for name, to in package.links.items()}
        folders = {os.path.dirname(f"{package.folder}/{name}") for name in package.links}
        files |= {f"{folder}/{_NO_TRAVERSAL}": File() for folder in sorted(folders)}
        for name, argv in package.scripts.items():
            files[f"{package.folder}/{name}"] = File.of(render("machine/script", argv=argv), 0o755)
        files[f"{package.folder}/BUILD"] = File.of(build)
    if credentials := execution.credentials(plan.request):
        answers = {
            host: json.dumps({"headers": {"Authorization": [header]}})
            for host, header in credentials.items()
        }
        files[CREDENTIAL_HELPER] = File.of(render("credential-helper", answers=answers), 0o700)
    return files


def rc_files(plan: Plan, workspace: Path) -> Files:
    files = {RC: File.of(rc_text(plan.lines, for_query=True))}
    if plan.late_lines is not None or (workspace / LATE_RC).exists():
        files = {LATE_RC: File.of(rc_text(plan.late_lines or ())), **files}
    return files


def imports(workspace: Path, rc: RcFiles, *, late: bool) -> Files:
    """`.bazelrc` with our import first, so that the project's own lines have the last word."""
    old = current(workspace / ".bazelrc") or b""
    newline = b"\r\n" if b"\r\n" in old else b"\n"
    mark = codecs.BOM_UTF8 if old.startswith(codecs.BOM_UTF8) else b""
    text = old.removeprefix(mark)
    if not rc.imports(RC):
        # Bazel takes a byte-order mark for a part of the first word.
        head = [b"# Written by bzconf."] * bool(mark) + [f"try-import %workspace%/{RC}".encode()]
        text = newline.join([*head, text])
    if late and not rc.imports(LATE_RC):
        line = f"try-import %workspace%/{LATE_RC}".encode()
        gap = newline * bool(re.search(rb"\\(\r?\n)?\Z", text))  # End a continued line.
        text += gap + line + newline if text.endswith(b"\n") else newline + gap + line
    return {".bazelrc": File(mark + text)}
