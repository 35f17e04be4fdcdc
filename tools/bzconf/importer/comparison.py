"""Fills a template as the build will, and compares that with upstream's header."""

import shlex
from collections.abc import Collection, Mapping
from pathlib import Path

from bzconf.base import process
from bzconf.base.errors import Impossible
from bzconf.importer import templates
from bzconf.importer.port import Call

SCRIPT = Path(__file__).parents[1] / "features/checks/package/checks/configure_file.sh"
_SECONDS = 120


def differing(
    call: Call, macros: Mapping[str, str | None], settings: Collection[str], scratch: Path
) -> list[str]:
    """The macros that differ. `macros` and `settings` are the project's, on this machine."""
    commands = [
        ("has_failed", name) if text is None else ("is_set", name, text)
        for name, text in macros.items()
    ]
    commands += [("is_off", name) for name in call.undefined]
    commands += [("is_set", name, text) for name, text in call.values.items()]
    for condition, values in reversed(call.checked_values.items()):
        holds = (condition.lstrip("!") in settings) != condition.startswith("!")
        commands += [
            ("is_set", n, text) if holds else ("is_known", n) for n, text in values.items()
        ]
    files = {
        "values.sh": "\n".join(map(shlex.join, commands)),
        "template": call.filled.template.text,
    }
    for name, text in files.items():
        (scratch / name).write_bytes(text.encode(errors="surrogateescape"))
    argv = ["bash", str(SCRIPT), "./values.sh", "template", "out", call.filled.syntax]
    if not (done := process.run(argv, timeout=_SECONDS, cwd=scratch)).ok:
        raise Impossible(
            f"configure_file cannot fill {call.filled.template.path}, and nothing was written.",
            "correct what it reports.",
            details=done.stderr.splitlines()[:10],
        )
    ours = templates.macros_in(templates.decoded((scratch / "out").read_bytes()))
    theirs = templates.macros_in(call.filled.header)
    return [name for name in ours | theirs if ours.get(name) != theirs.get(name)]
