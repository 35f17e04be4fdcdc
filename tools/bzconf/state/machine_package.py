"""Bazel packages that hold facts of this machine, which the committed package must not."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from bzconf.base.paths import LOCAL
from bzconf.base.render import render
from bzconf.state.cache import digest
from bzconf.state.files import File, Files

_NO_TRAVERSAL = "DONT_FOLLOW_SYMLINKS_WHEN_TRAVERSING_THIS_DIRECTORY_VIA_A_RECURSIVE_TARGET_PATTERN"


class Site(NamedTuple):
    """A folder that has the same content on every machine, at a path that differs."""

    path: str
    identity: str

    def holds(self, path: str) -> bool:
        return f"{path}/".startswith(f"{self.path}/")

    def masked(self, value: object) -> str:
        """`value` as a text that is the same wherever the folder is."""
        text = ascii(value)
        for spelling in (json.dumps(self.path)[1:-1], self.path):
            text = text.replace(ascii(spelling)[1:-1], self.identity)
        return text


class MachinePackage(NamedTuple):
    """Its folder is named for its content. `template` gives its BUILD file, from `context`."""

    title: str
    template: str = "state/templates/files.BUILD"
    context: Mapping[str, Any] = {}
    links: Mapping[str, str] = {}
    scripts: Mapping[str, str] = {}
    texts: Mapping[str, str] = {}  # Other files.
    rules: Mapping[str, str] = {}  # The template of each `.bzl` file.
    needs: tuple["MachinePackage", ...] = ()  # Packages that its BUILD file names.
    site: Site | None = None  # Its path has no part in the name, so that caches hit across people.

    @property
    def folder(self) -> str:
        return f"{LOCAL}/{digest(self.site.masked(self) if self.site else self)}"

    def label(self, target: str) -> str:
        return f"//{self.folder}:{target}"

    def files(self, repos: Mapping[str, str]) -> Files:
        """`repos` has the names under which the workspace sees rules_cc and platforms."""
        files = files_of(self.needs, repos) | linked(self.folder, self.links)
        for name, text in self.scripts.items():
            files[f"{self.folder}/{name}"] = File.of(text, 0o755)
        for name, text in self.texts.items():
            files[f"{self.folder}/{name}"] = File.of(text)
        for name, template in self.rules.items():
            files[f"{self.folder}/{name}"] = File.of(render(template, **repos))
        build = render(
            self.template, title=self.title, scripts=sorted(self.scripts), **self.context, **repos
        )
        return files | {f"{self.folder}/BUILD": File.of(build)}


def of_inputs(
    title: str, links: Mapping[str, str], patterns: Sequence[str], site: Site
) -> MachinePackage:
    """Its target `inputs` has the files among `links` that match."""
    context = {"patterns": patterns}
    return MachinePackage(title, "state/templates/inputs.BUILD", context, links, site=site)


def files_of(packages: Iterable[MachinePackage], repos: Mapping[str, str]) -> Files:
    files: Files = {}
    for package in packages:
        files |= package.files(repos)
    return files


def linked(folder: str, links: Mapping[str, str]) -> Files:
    """Symlinks below `folder`, which `//...` will not follow."""
    files = {f"{folder}/{name}": File(link=target) for name, target in links.items()}
    for parent in sorted(set(map(os.path.dirname, files))):
        files[f"{parent}/{_NO_TRAVERSAL}"] = File()
    return files
