"""The files under `.bzconf`, which hold facts of this machine, and the lines that import them."""

import codecs
import re
from collections.abc import Sequence
from pathlib import Path

from bzconf.base.errors import Impossible
from bzconf.base.paths import LATE_RC, PROVED_FLAGS, RC
from bzconf.base.render import render
from bzconf.engine.plan import Plan
from bzconf.engine.records import Line
from bzconf.state.cache import digest
from bzconf.state.files import File, Files, current
from bzconf.state.machine_package import files_of
from bzconf.workspace.rc.reader import RcFiles


def rc_text(lines: Sequence[Line], command: str = "bzconf", *, for_query: bool = False) -> str:
    """`for_query` declares each config for the commands that do not build, too."""
    for word in (word for line in lines for word in line.flags if re.search("[\r\n]", word)):
        raise Impossible(
            f"{word!a} has a line break, which an rc file cannot hold.",
            "rename the folder, or correct the variable.",
        )
    return render("emit/templates/bazelrc", lines=lines, command=command, for_query=for_query)


def support_files(plan: Plan) -> Files:
    """What the rc file points to."""
    files = files_of(plan.selection.packages, plan.request.modules.repos)
    for choice in plan.selection.choices.values():
        files |= choice.files(plan.selection)
    return files


def rc_files(plan: Plan) -> Files:
    files: Files = {}
    if plan.needs_late_import or (plan.request.workspace / LATE_RC).exists():
        files[LATE_RC] = File.of(rc_text([line for line in plan.lines if line.late]))
    # A digest, since the project's flags may hold a credential. It makes a change to them stale.
    theirs = [flag.words for flag in plan.flags.applied if flag.line.number]
    files[PROVED_FLAGS] = File.of(f"{digest(theirs)}\n")
    files[RC] = File.of(rc_text([line for line in plan.lines if not line.late], for_query=True))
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
