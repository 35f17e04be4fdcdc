"""A Python project's version: from MODULE.bazel, from a file or from git."""

import email
import re
from pathlib import Path

from packaging.version import InvalidVersion, Version

from bzconf.base.errors import Impossible, Malformed
from bzconf.base.textfile import read_text
from bzconf.shipping import module_identity, repository

_TAGS = ("--match=[0-9]*", "--match=v[0-9]*")


def of_module(workspace: Path) -> Version:
    stated = module_identity.version(workspace)
    text = module_identity.REGISTRY_SUFFIX.sub(r".post\1", stated)
    # What Python has no form for, such as a date and a commit, becomes a local version.
    as_local = re.sub(r"^(\d+(?:\.\d+)*)[-.](?!\d+\.\d)", r"\1+", stated.replace("+", "."))
    if not (found := _parsed(text) or _parsed(as_local)):
        raise Malformed(
            "pyproject.toml has a dynamic version, and MODULE.bazel has none that Python accepts.",
            'write `module(version = "1.0")` there, or state it under [project].',
        )
    return found


def in_file(path: Path) -> Version:
    text = read_text(path, path.name).strip()
    if not (found := _parsed(text)):
        raise Malformed(
            f"{path.name} holds {text[:60]!r}, which is no version that Python accepts.",
            "write the version alone in that file, such as 1.2.0.",
        )
    return found


def from_git(folder: Path) -> Version:
    """A tag's own version. After the tag, a development release of the version that follows."""
    if not repository.holds(folder):
        return _of_sdist(folder)
    described = repository.run(folder, "describe", "--tags", "--long", "--dirty", *_TAGS)
    parts = re.fullmatch(r"(.+)-(\d+)-(g[0-9a-f]+)(-dirty)?", described.stdout.strip())
    if not parts and (folder / repository.SDIST_MARK).exists():  # A packager has imported it.
        return _of_sdist(folder)
    if not parts or not (tag := _parsed(parts[1])):
        raise Impossible(
            f"the tag {parts[1]} is no version that Python accepts."
            if parts
            else "the version is to come from git, and no tag such as v1.0 leads to this commit.",
            "tag a release, as in `git tag v1.0`; in a shallow clone, run `git fetch --unshallow`.",
        )
    if parts[2] == "0" and not parts[4]:
        return tag
    released = re.sub(r"\.dev\d+$", "", tag.public)
    if not tag.is_devrelease:
        released = re.sub(r"\d+$", lambda number: str(int(number[0]) + 1), released)
    return Version(f"{released}.dev{(tag.dev or 0) + int(parts[2])}+{parts[3]}{parts[4] or ''}")


def _of_sdist(folder: Path) -> Version:
    path = folder / repository.SDIST_MARK
    fields = email.message_from_string(read_text(path, path.name) if path.exists() else "")
    if not (found := _parsed(fields.get("Version", ""))):
        raise Impossible(
            f"the version is to come from git, and {folder} is neither a clone nor an sdist.",
            "build from a clone of the repository, or from the project's sdist.",
        )
    return found


def with_local(version: Version, label: str) -> Version:
    if not (found := _parsed(f"{version}{'.' if version.local else '+'}{label.lstrip('+')}")):
        raise Malformed(
            f"{label[:60]!r} cannot be a local version.",
            "use letters, digits and dots, as in -C local-version=cu129.",
        )
    return found


def _parsed(text: str) -> Version | None:
    try:
        return Version(text)
    except InvalidVersion:
        return None
