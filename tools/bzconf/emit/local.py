"""The files under `.bzconf`, which hold facts of this machine, and the lines that import them."""

import codecs
import re
from collections.abc import Sequence
from pathlib import Path

from bzconf.base import rc_syntax
from bzconf.base.errors import Impossible
from bzconf.base.paths import LATE_RC, PACKAGE_RC, PROVED_FLAGS, RC, project_rc
from bzconf.engine.plan import Plan
from bzconf.engine.records import Line
from bzconf.state.cache import digest
from bzconf.state.files import File, Files, current
from bzconf.state.machine_package import files_of
from bzconf.workspace import settings
from bzconf.workspace.rc.reader import RcFiles

_LABEL_FLAG = re.compile(r"--(no)?(@[^/=]*)?//")


def rc_text(lines: Sequence[Line], command: str = "bzconf") -> str:
    rows = [f"# Written by `{command}` for this machine. Do not edit or commit it."]
    for line in lines:
        for word in (word for word in line.flags if re.search("[\r\n]", word)):
            raise Impossible(
                f"{word!a} has a line break, which an rc file cannot hold.",
                "rename the folder, or correct the variable.",
            )
        rows += ["", *rc_syntax.wrapped_comment(line.reason), *rc_syntax.wrapped(line.words)]
    return "\n".join(rows) + "\n"


def support_files(plan: Plan) -> Files:
    """What the rc file points to."""
    files = files_of(plan.selection.packages, plan.request.modules.repos)
    for part in plan.selection.parts.values():
        files |= part.files
    return files


def rc_files(plan: Plan) -> Files:
    files: Files = {}
    if plan.needs_late_import or (plan.request.workspace / LATE_RC).exists():
        files[LATE_RC] = File.of(rc_text([line for line in plan.lines if line.late]))
    # A digest, since the project's flags may hold a credential. It makes a change to them stale.
    theirs = [flag.words for flag in plan.flags.applied if flag.line.number]
    files[PROVED_FLAGS] = File.of(f"{digest(theirs)}\n{plan.followed}\n", 0o600)
    project = plan.request.project.digest
    lasting, removable = _split([line for line in plan.lines if not line.late])
    files[project_rc(project)] = File.of(rc_text(removable))
    configs = dict.fromkeys(x.config for x in plan.lines if x.config and x.command == "build")
    ending = [
        "",
        "# Bazel's default, so that every config is defined, for `bazel query` too.",
        *(rc_syntax.join([f"common:{name}", "--logging=3"]) for name in configs),
    ] * bool(configs)
    ending += [
        "",
        f"# This leads to {project_rc(project)}, unless a pull has changed the project.",
        f"try-import %workspace%/{PACKAGE_RC}",
    ]
    files[RC] = File.of(rc_text(lasting) + "\n".join(ending) + "\n")
    return files


def whole_rc(plan: Plan) -> list[list[str]]:
    """The rows of one rc file that stands for all the usual ones, with ours in them."""
    lines = plan.request.lines_with(plan.lines)
    passed = plan.request.rc.passed_lines  # Bazel gets these from its own arguments.
    return [[line.head, *line.words] for line in lines[: len(lines) - len(passed)]]


def _split(lines: Sequence[Line]) -> tuple[list[Line], list[Line]]:
    """The flags that Bazel always takes, and those that name what a pull can remove."""
    lasting, removable = [], []
    follows_their_config = False  # The configs of a profile must stay in their order.
    for line in lines:
        is_profiles = line.topic == "profile" and not line.config
        follows_their_config |= is_profiles and line.flags[0].startswith("--config=")
        moves_whole = is_profiles and follows_their_config
        moved = tuple(word for word in line.flags if moves_whole or _is_removable(word, line))
        kept = tuple(word for word in line.flags if word not in moved)
        lasting += [line._replace(flags=kept)] if kept else []
        removable += [line._replace(flags=moved)] if moved else []
    return lasting, removable


def _is_removable(word: str, line: Line) -> bool:
    """The flag for the compiler stays, since by it the guard knows that bzconf has run."""
    if word.startswith(settings.flag("_compiler", "")):
        return False
    is_ours = word.startswith("--//") or settings.is_generated(word)
    return is_ours or bool(line.source and _LABEL_FLAG.match(word))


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
