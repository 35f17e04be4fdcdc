"""What each project has installed into a prefix, so that it can be removed again."""

import hashlib
import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from bzconf.base.errors import Impossible
from bzconf.base.paths import LOCAL
from bzconf.shipping import module_identity
from bzconf.shipping.tree import Item

IN_PREFIX = "share/bzconf/installed"
_FORMAT = 1


class Record(NamedTuple):
    files: Mapping[str, str] = {}  # The digest of each file that an install wrote.
    folders: Sequence[str] = ()  # Those that an install made.
    found: Sequence[str] = ()  # Files that were there already, just as the install has them.

    def text(self) -> bytes:
        return json.dumps({"format": _FORMAT, **self._asdict()}, indent=1, sort_keys=True).encode()


def project_name(workspace: Path) -> str:
    """Its module's. A workspace with no such name is known by its path."""
    if name := module_identity.name(workspace):
        return re.sub(r"[^\w.-]", "_", name)
    return f"{workspace.name}-{_short(workspace)}"


def folder_for(prefix: str, workspace: Path | None, *, is_staged: bool) -> Path:
    """A tree below DESTDIR goes into a system's package, so its record stays in the workspace."""
    if is_staged and workspace:
        return workspace / LOCAL / "installed" / _short(os.path.realpath(prefix))
    return Path(prefix, IN_PREFIX)


def read_all(folder: Path) -> dict[str, Record]:
    """By each project's name."""
    found = {}
    for path in sorted(folder.glob("*.json")):
        try:
            data = json.loads(path.read_bytes())
            if data["format"] > _FORMAT:
                raise Impossible(f"a newer bzconf wrote {path}.", "upgrade bzconf.")
            found[path.stem] = Record(dict(data["files"]), [*data["folders"]], [*data["found"]])
        except (OSError, ValueError, LookupError, TypeError):
            raise Impossible(
                f"cannot read {path}, the record of an install.",
                "make it readable; or remove it, and install that project again.",
            ) from None
    return found


def digest(item: Item) -> str:
    if item.link:
        return f"-> {item.link}"
    if not item.large_file:
        return hashlib.sha256(item.content).hexdigest()
    hashed = hashlib.sha256()
    with open(item.large_file, "rb") as file:
        while block := file.read(1 << 20):
            hashed.update(block)
    return hashed.hexdigest()


def digest_at(path: str) -> str | None:
    """None if there is neither a file nor a link."""
    if os.path.islink(path):
        return digest(Item("", link=os.readlink(path)))
    return digest(Item.of_file("", path)) if os.path.isfile(path) else None


def _short(path: str | Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:8]
