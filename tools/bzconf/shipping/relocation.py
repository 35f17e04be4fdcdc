"""Makes programs and shared libraries find their libraries once Bazel's folders are gone."""

import enum
import filecmp
import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from bzconf.audit import libraries
from bzconf.base import process
from bzconf.base.errors import Impossible
from bzconf.base.triple import family_of
from bzconf.dependencies import elf
from bzconf.dependencies.linking import built_for, is_systems
from bzconf.machine.host import Host
from bzconf.shipping import prerequisites
from bzconf.shipping.layout import RUNFILES
from bzconf.shipping.targets import Build
from bzconf.shipping.tree import Item, Tree

CXX_RUNTIME = ("libstdc++.so.6", "libgcc_s.so.1")
_SECONDS = 600

Loaded = Mapping[str, str | None]


class Needed(NamedTuple):
    """A shared library that a file needs, where the loader found it in the build."""

    name: str
    path: str
    is_own: bool  # It is a part of the workspace, or Bazel made it.
    user: str  # The file that needs it.

    @property
    def folder(self) -> str:
        """Where the loader can find it under this name, without any link of Bazel's."""
        real_folder = os.path.dirname(os.path.realpath(self.path))
        is_there = os.path.exists(os.path.join(real_folder, self.name))
        return real_folder if is_there else os.path.realpath(os.path.dirname(self.path))

    @property
    def is_systems(self) -> bool:
        found_in = os.path.normpath(os.path.dirname(self.path))
        return is_systems(self.folder) or is_systems(found_in)


class Fate(enum.Enum):
    COPY = enum.auto()
    SYSTEM = enum.auto()  # The loader finds it unasked.


class Policy(NamedTuple):
    """`decide` may also give a folder to load it from: an absolute one, or one below the prefix."""

    decide: Callable[[Needed], Fate | str]
    folder: str  # For the copies.
    renames: bool = False  # A copy gets a name that no other library in the process can have.


def for_prefix(*, bundle: bool) -> Policy:
    def decide(library: Needed) -> Fate | str:
        is_on_bare_system = library.name in CXX_RUNTIME and library.is_systems
        if library.is_own or (bundle and not is_on_bare_system):
            return Fate.COPY
        return Fate.SYSTEM if library.is_systems else library.folder

    return Policy(decide, "lib")


class Relocation:
    """It puts each binary of the tree into `staging`, changes it there, and has the tree use it."""

    def __init__(
        self, tree: Tree, build: Build, policy: Policy, staging: Path, host: Host, *, strip: bool
    ) -> None:
        self._tree, self._build, self._policy = tree, build, policy
        self._staging, self._host, self._strip = staging, host, strip
        self._family = build.configured.plan["cpu"]["family"]
        self._loaded_by = process.once(self._ask_loader)
        self._places: dict[str, str] = {}  # Of each binary in the tree, by its real source.

    def run(self) -> None:
        sources = {}
        for path, item in self._tree:
            # A binary for another kind of machine, such as firmware, is only data.
            if item.source and item.is_binary and built_for(item.source) == self._family:
                sources[path] = item.source
        for path in sorted(sources, key=lambda path: RUNFILES in path):
            self._places.setdefault(os.path.realpath(sources[path]), path)
            # All folders are made first, since a policy may add links to other folders.
            (self._staging / path).parent.mkdir(parents=True, exist_ok=True)
        for path, source in sources.items():
            self._relocate(path, self._loaded_by(source) if self._tree.items[path].is_elf else {})
        for path, item in self._tree:
            if item.link and (self._staging / path).parent.is_dir():
                (self._staging / path).symlink_to(item.link)

    def _ask_loader(self, source: str) -> Loaded:
        if self._family == family_of(os.uname().machine):
            return libraries.loaded_here(Path(source), self._host, cwd=self._build.exec_root)
        with prerequisites.importing():
            from auditwheel.lddtree import ldd  # It imitates the loader of any CPU family.

        compiler = self._build.configured.plan["cc"]["path"]
        triple = f"{self._family}-linux-gnu"
        libc = process.run([compiler, "-print-file-name=libc.so.6"]).stdout.strip()
        folders = [f"/usr/{triple}/lib", f"/usr/lib/{triple}", os.path.dirname(libc)]
        found = ldd(Path(source), ldpaths={"conf": folders, "env": [], "interp": []}).libraries
        return {name: library.path for name, library in found.items()}

    def _relocate(self, path: str, loaded: Loaded) -> None:
        item, staged = self._tree.items[path], self._staging / path
        assert item.source
        staged.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(item.source, staged)
        staged.chmod(item.mode)
        if self._strip and not item.is_bundled:  # `strip` may break what patchelf has moved.
            how = ["--strip-unneeded"] if item.is_elf else ["--strip-debug", "-D"]
            self._run(path, self._build.strip, *how, str(staged))
        if item.is_elf:
            self._patch(path, item, loaded)
        content = Item.of_file(item.origin, str(staged)).content
        self._tree.items[path] = item._replace(source=str(staged), content=content)

    def _patch(self, path: str, item: Item, loaded: Loaded) -> None:
        assert item.source
        before, arguments, folders, inherited = elf.read(item.source), [], [], []
        if before.needed and not loaded:
            raise Impossible(
                f"`ldd` cannot list the libraries of {path}.",
                "install glibc's ldd, and check that the file is for this system.",
            )
        for name in before.needed:
            library = self._needed(name, loaded, item.source, item.origin)
            if not library:
                continue
            folder, new_name = self._settle(library, loaded)
            folders.append(folder)
            arguments += ["--replace-needed", name, new_name] if new_name != name else []
            if folder and f"{folder}/{new_name}".removeprefix("./") not in self._tree.items:
                inherited += self._inherited_folders(library, loaded, before.needed)
        name = os.path.basename(path)
        is_library = name.startswith("lib") and ".so" in name
        if is_library and (before.soname != name or not before.has_soname):
            arguments += ["--set-soname", name]

        entries = [_run_path(folder, path) for folder in (*folders, *inherited) if folder]
        if not item.is_bundled:  # Its author may have given it a folder of plugins.
            entries += filter(_is_authors, before.run_path)
        run_path = ":".join(dict.fromkeys(entries))
        if run_path or before.run_path:
            # LD_LIBRARY_PATH can override the newer kind, but only the older is inherited.
            arguments += ["--set-rpath", run_path, *(["--force-rpath"] if inherited else [])]
        staged = str(self._staging / path)
        if arguments:
            self._run(path, prerequisites.patchelf(), *arguments, staged)
        if before.run_path and not run_path:  # On its own, this would leave the text in the file.
            self._run(path, prerequisites.patchelf(), "--remove-rpath", staged)

    def _needed(self, name: str, loaded: Loaded, user: str, origin: str) -> Needed | None:
        """None for a library that is left to the machine that runs the file."""
        if elf.is_libc(os.path.basename(name)) or libraries.is_drivers(name) or name not in loaded:
            return None
        namesakes = (source for source, p in self._places.items() if os.path.basename(p) == name)
        if not (found := loaded[name] or next(namesakes, None)):
            raise Impossible(
                f"{origin} needs {name}, which the loader does not find.",
                "make that library a dependency, or install it on this machine.",
            )
        found = self._build.path(found)
        return Needed(os.path.basename(name), found, self._build.is_own(found), user)

    def _settle(self, library: Needed, loaded: Loaded) -> tuple[str, str]:
        """The folder to load it from, or none for the system's; and its name there."""
        source = os.path.realpath(library.path)
        if source not in self._places:
            fate = self._policy.decide(library)
            if fate != Fate.COPY:
                return fate if isinstance(fate, str) else "", library.name
            self._copy(library, source, loaded)
        folder, name = os.path.split(self._places[source])
        return folder or ".", name

    def _copy(self, library: Needed, source: str, loaded: Loaded) -> None:
        origin = "a library of the build" if library.is_own else source
        item, name = Item.of_file(origin, source), library.name
        if self._policy.renames:
            stem, _, rest = name.partition(".")
            name = f"{stem}-{hashlib.sha256(item.read()).hexdigest()[:8]}.{rest}"
        path = f"{self._policy.folder}/{name}"
        is_new = path not in self._places.values()
        self._places[source] = path
        if is_new:
            self._tree.add(path, item._replace(is_bundled=not library.is_own))
            self._relocate(path, loaded)
        elif not filecmp.cmp(source, self._source_of(path), shallow=False):
            raise Impossible(
                f"two different libraries would be {path}: {self._source_of(path)} and {source}.",
                "have all targets depend on one of them.",
            )

    def _source_of(self, path: str) -> str:
        return next(source for source, place in self._places.items() if place == path)

    def _inherited_folders(
        self, library: Needed, loaded: Loaded, direct: Iterable[str]
    ) -> list[str]:
        """Those of the libraries that `library` finds only through its user's run path."""
        folders = []
        for name, alone in self._loaded_by(library.path).items():
            if name in direct:
                continue
            indirect = self._needed(name, loaded, library.path, library.name)
            if indirect and not (alone and os.path.samefile(alone, indirect.path)):
                folders.append(self._settle(indirect, loaded)[0])
        return list(filter(None, folders))

    def _run(self, path: str, *argv: str) -> None:
        result = process.run(argv, timeout=_SECONDS, cwd=self._build.exec_root)
        if not result.ok:
            raise Impossible(
                f"{os.path.basename(argv[0])} fails on {path}.",
                "check that the temporary folder has room, and that the file is whole.",
                details=[result.complaint],
            )


def _run_path(folder: str, user: str) -> str:
    if os.path.isabs(folder):
        return folder
    relative = os.path.relpath(folder, os.path.dirname(user) or ".")
    return "$ORIGIN" if relative == "." else f"$ORIGIN/{relative}"


def _is_authors(entry: str) -> bool:
    return libraries.is_relative(entry) and not libraries.leads_into_build_machine(entry)
