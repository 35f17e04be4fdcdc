"""`bzconf pin`: the files that give everybody the same bzconf."""

import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from bzconf.base import process
from bzconf.base.errors import Impossible
from bzconf.base.paths import PIN, PIN_FOLDER, PIN_RUNNER
from bzconf.emit import starter
from bzconf.pin import hand_over, libraries, sources
from bzconf.pin.resolver import Resolver
from bzconf.state import files, transaction
from bzconf.state.files import GONE, File, Files

_ATTRIBUTES = "* text eol=lf linguist-generated\n*.whl binary\n"


def reachable_source() -> str | None:
    """Where this bzconf came from, if others can reach that too."""
    source = sources.of_this_bzconf()
    return source if source and not sources.is_local(source) else None


def pin(workspace: Path, stated: str | None, env: Mapping[str, str], *, vendor: bool) -> list[str]:
    """Gives the names of the files that were written."""
    source = stated or (sources.of_this_bzconf() if vendor else reachable_source())
    if not source:
        raise Impossible("this bzconf came from no source that others can reach.", sources.HOW)
    wanted = pin_files(source, env, vendor=vendor)
    for old in (workspace / PIN_FOLDER).glob("*.whl"):
        wanted.setdefault(f"{PIN_FOLDER}/{old.name}", GONE)
    wanted |= starter.for_pin(workspace)
    with transaction.locked(workspace):
        stale = files.changed(workspace, wanted)
        transaction.commit(workspace, stale)
    return list(stale)


def pin_files(source: str, env: Mapping[str, str], *, vendor: bool = False) -> Files:
    """The pin's folder. What it names has been fetched and started, as it will be for others."""
    with tempfile.TemporaryDirectory(prefix="bzconf-") as name:
        scratch, wanted = Path(name), Files()
        resolver = Resolver(env, scratch)
        if vendor:
            wheel = resolver.wheel(source)
            wanted[f"{PIN_FOLDER}/{wheel.name}"], source = File(wheel.read_bytes()), str(wheel)
        wanted[PIN] = File.of(resolver.pin(source, is_vendored=vendor))
        wanted[PIN_RUNNER] = File.of(libraries.RUNNER.read_text(encoding="utf-8"), 0o755)
        wanted[f"{PIN_FOLDER}/.gitattributes"] = File.of(_ATTRIBUTES)

        (scratch / PIN_FOLDER).mkdir(parents=True)
        for path, file in wanted.items():
            (scratch / path).write_bytes(file.content)
        if run_pinned(scratch, "--version"):
            raise Impossible(
                f"the bzconf of {source} cannot be fetched and started.",
                "correct what is reported above. A pin has no credential, so git or pip must know "
                "any that the source needs.",
            )
    return wanted


def run_pinned(workspace: Path, *words: str) -> int:
    argv = [*hand_over.command(workspace), *words]
    code, interrupted = process.run_in_foreground(argv, cwd=workspace, stdout=sys.stderr)
    if interrupted:
        raise KeyboardInterrupt
    return code
