"""The source files of a Python project, for its sdist and for its wheel."""

import functools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

from bzconf.base.errors import Impossible, Malformed
from bzconf.base.paths import MARKERS, PROJECT_FILE
from bzconf.base.textfile import read_system_file
from bzconf.shipping import checkout, repository
from bzconf.shipping.checkout import Checkout
from bzconf.shipping.pyproject import FILE, PythonProject
from bzconf.shipping.repository import SDIST_MARK
from bzconf.shipping.tree import Item, Tree

_MOST_NAMED = 8


class Sources:
    def __init__(self, project: PythonProject, workspace: Path) -> None:
        self._project, self._top = project, project.folder
        self._checkout = Checkout(self._top)
        self._workspace = self._checkout if workspace == self._top else Checkout(workspace)
        self._excluded = GitIgnoreSpec.from_lines(project.sdist_exclude)

    @functools.cached_property
    def _included(self) -> set[str]:
        """The files that `sdist.include` names."""
        patterns = self._project.sdist_include
        names = list(checkout.walk(self._top, everywhere=True)) if patterns else []
        return set(map(str, GitIgnoreSpec.from_lines(patterns).match_files(names)))

    def add_packages(self, tree: Tree) -> None:
        left_out = []
        for name, path in self._project.packages.items():
            origin = path.relative_to(self._top).as_posix()
            for inner, source in self._files(self._name_of(path.resolve()) or origin, ()):
                if not source.endswith(".pyc"):
                    tree.add_file(name + inner, origin, str(self._top / source))
            taken = {*tree.items, *tree.folders}
            for file in checkout.walk(self._top, origin, everywhere=True) if path.is_dir() else ():
                left_out += [] if name + file.removeprefix(origin) in taken else [file]
        if left_out:
            tree.warnings.append(
                f"the wheel leaves out {_listed(left_out)}, as ignored. Fix: if it needs one, name "
                "that in `sdist.include`."
            )

    def _files(self, source: str, links_above: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        """Each file's path below `source`, and its name. A link gives what it leads to."""
        if not (self._top / source).is_dir():
            yield "", source
            return
        home = (self._top / source).resolve()
        # A folder that git ignores as a whole is here because the project has named it.
        for name in sorted(self._publishable(source) or self._checkout.not_private_below(source)):
            inner, path = name.removeprefix(source), self._top / name
            real = Path(os.path.realpath(path))
            if real != home / inner[1:]:
                if not path.exists() or name in links_above:
                    raise Impossible(f"the link {name} leads nowhere.", "repair it, or remove it.")
                target = self._name_of(real) or ""
                is_open = self._publishable(target) or self._checkout.is_tracked_above(real)
                if not is_open and not self._is_spelled_out(name):
                    raise _private_link(name, path)
                for rest, file in self._files(target or name, (*links_above, name)):
                    yield inner + rest, file
            elif path.is_dir():
                raise _absent_submodule(name)
            else:
                yield inner, name

    def _publishable(self, source: str) -> set[str]:
        """That file, or the files below that folder, as far as a wheel may have them."""
        names = _below(self._checkout.not_ignored, source) | _below(self._included, source)
        return names - {source} if (self._top / source).is_dir() else names

    def refuse_ignored(self, tree: Tree, paths: Iterable[str]) -> None:
        """Raises if, among the targets' `paths`, only a `glob` brings a file that git ignores."""
        for path in sorted(paths):
            item, top = tree.items[path], self._workspace.top
            # Bazel's execution root has a link to each entry of the workspace's top folder.
            file = Path(item.source or "/")
            file = Path(os.path.realpath(file.parent), file.name)
            file = file.readlink() if file.is_symlink() and top not in file.parents else file
            if top not in file.parents or self._name_of(file) in self._included:
                continue
            name = file.relative_to(top).as_posix()
            if name in self._workspace.not_ignored:
                if file.is_symlink() and not self._leads_to_source(file):
                    raise _private_link(name, file)
            elif "__pycache__" in file.parts:
                del tree.items[path]
            elif item.origin.replace(":", "/").strip("/") != name and not _is_named(file, top):
                raise Impossible(
                    f"{item.origin} would put {name} into the wheel, and that file is ignored.",
                    "leave it out of the `glob`; or, to publish it, name it in `sdist.include`.",
                )

    def _leads_to_source(self, link: Path) -> bool:
        real, top = link.resolve(), self._workspace.top
        if top in real.parents:
            return real.relative_to(top).as_posix() in self._workspace.not_ignored
        return self._workspace.is_tracked_above(real)

    def sdist(self) -> Tree:
        """What git tracks, and what `sdist.include` names, less what `sdist.exclude` names."""
        project, tree = self._project, Tree()
        self._checkout.refuse_other_repositories()
        names = self._without_excluded(self._checkout.tracked | self._included)
        if not self._checkout.is_repository:
            names -= {name for name in names - self._included if self._is_earlier_release(name)}
        self._refuse_gaps(names)
        for name in sorted(names - {SDIST_MARK}):
            self._add_to_sdist(tree, name, names)
        tree.add(f"{project.stem}/{SDIST_MARK}", Item(FILE, bytes(project.metadata.as_rfc822())))
        others = self._checkout.not_ignored if self._checkout.is_repository else self._all_files()
        if left := self._without_excluded(others - names):
            tree.warnings.append(
                f"the sdist leaves out {_listed(left)}. Fix: if a build needs one, have git track "
                "it, or name it in `sdist.include`."
            )
        return tree

    def _all_files(self) -> set[str]:
        return set(checkout.walk(self._top, everywhere=True))

    def _without_excluded(self, names: Iterable[str]) -> set[str]:
        def is_excluded(name: str) -> bool:
            is_submodule = (self._top / name).is_dir() and not (self._top / name).is_symlink()
            return self._excluded.match_file(f"{name}/any" if is_submodule else name)

        return {name for name in names if not is_excluded(name)}

    def _is_earlier_release(self, name: str) -> bool:
        is_archive = name.endswith((".tar.gz", ".whl"))
        return is_archive and os.path.basename(name).startswith(f"{self._project.name}-")

    def _add_to_sdist(self, tree: Tree, name: str, names: set[str]) -> None:
        path, destination = self._top / name, f"{self._project.stem}/{name}"
        real = Path(os.path.realpath(path))
        inside = self._name_of(real)
        if real == path:
            if path.is_dir():
                raise _absent_submodule(name)
            tree.add_file(destination, name, str(path))
        elif path.is_symlink() and inside and _below(names, inside):
            tree.add(destination, Item(name, link=os.path.relpath(real, path.parent)))
        elif self._is_spelled_out(name) or (not inside and self._checkout.is_tracked_above(real)):
            for inner, source in self._files(inside or name, ()):
                tree.add_file(destination + inner, name, str(self._top / source))
        else:
            raise _private_link(name, path)

    def _is_spelled_out(self, name: str) -> bool:
        return name in (pattern.strip("/") for pattern in self._project.sdist_include)

    def _refuse_gaps(self, names: set[str]) -> None:
        """Raises if no wheel could be built from an sdist of `names`."""
        for pattern in () if self._checkout.is_sdist else self._project.sdist_include:
            spec = GitIgnoreSpec.from_lines([pattern])
            if not pattern.startswith("!") and not any(spec.match_files(self._included)):
                raise Malformed(
                    f"{FILE}: {pattern!r} in `sdist.include` matches no file.",
                    "make those files first, or remove the pattern.",
                )
        if lacking := [name for name in self._needed() if not _below(names, name)]:
            raise Impossible(
                f"the sdist would lack {_listed(lacking)}, without which no wheel builds from it.",
                "have git track each (`git add`), or name it in `sdist.include`; and keep it out "
                "of `sdist.exclude`.",
            )
        is_repository = self._checkout.is_repository
        sparse = repository.absent_from_sparse_checkout(self._top) if is_repository else []
        if lacking := sorted(self._without_excluded(sparse)):
            raise Impossible(
                f"this sparse checkout lacks {_listed(lacking)}, and so would the sdist.",
                "run `git sparse-checkout disable`, or name them in `sdist.exclude`.",
            )

    def _needed(self) -> Iterator[str]:
        project = self._project
        names = [FILE, PROJECT_FILE, *MARKERS]
        for entry in project.targets:
            if entry.label.startswith("//"):
                package = entry.label[2:].partition(":")[0]
                names += [f"{package}/{name}".lstrip("/") for name in ("BUILD", "BUILD.bazel")]
        for path in (*(self._top / n for n in names), *project.packages.values(), *project.files):
            if path.exists():
                yield os.path.relpath(path, self._top)

    def _name_of(self, path: Path) -> str | None:
        return path.relative_to(self._top).as_posix() if self._top in path.parents else None


def _below(names: set[str], source: str) -> set[str]:
    return {source} if source in names else {n for n in names if n.startswith(f"{source}/")}


def _is_named(file: Path, top: Path) -> bool:
    """Whether a BUILD file above it spells its name out."""
    for folder in (one for one in file.parents if one.is_relative_to(top)):
        text = "".join(read_system_file(folder / name) for name in ("BUILD", "BUILD.bazel"))
        name = file.relative_to(folder).as_posix()
        if any(f"{start}{name}{end}" in text for start, end in ('""', "''", ':"')):
            return True
    return False


def _absent_submodule(name: str) -> Impossible:
    return Impossible(
        f"the submodule {name} is not checked out, so its files would be missing.",
        "run `git submodule update --init --recursive`, or name it in `sdist.exclude`.",
    )


def _private_link(name: str, path: Path) -> Impossible:
    return Impossible(
        f"the link {name} leads to {os.path.realpath(path)}, which is not among the project's "
        "published files.",
        "remove the link; or, to publish what it leads to, name the link in `sdist.include`.",
    )


def _listed(names: Iterable[str]) -> str:
    shown = sorted(set(names))
    more = f" and {len(shown) - _MOST_NAMED} more" if len(shown) > _MOST_NAMED else ""
    return ", ".join(shown[:_MOST_NAMED]) + more
