"""Makes programs and shared libraries find their libraries once Bazel's folders are gone."""

import enum
import filecmp
import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from bzconf.audit import libraries
from bzconf.base import elf, process
from bzconf.base.elf import built_for
from bzconf.base.errors import Impossible
from bzconf.libraries.linking import is_systems
from bzconf.machine.host import Host
from bzconf.shipping import loader, prerequisites
from bzconf.shipping.layout import RUNFILES
from bzconf.shipping.loader import Loaded
from bzconf.shipping.targets import Build
from bzconf.shipping.tree import Item, Tree

CXX_RUNTIME = ("libstdc++.so.6", "libgcc_s.so.1")
_SECONDS = 600


class LoadedLibrary(NamedTuple):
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

    decide: Callable[[LoadedLibrary], Fate | str]
    own_folder: str  # For copies of the workspace's libraries.
    outside_folder: str  # For other copies.
    # Python opens every library, and a copy needs a name that no other in that process has.
    is_for_python: bool = False


def for_prefix(bundled: str | None) -> Policy:
    """`bundled` is the folder for copies of outside libraries, if those are to be copied."""

    def decide(library: LoadedLibrary) -> Fate | str:
        is_on_bare_system = library.name in CXX_RUNTIME and library.is_systems
        if library.is_own or (bundled and not is_on_bare_system):
            return Fate.COPY
        return Fate.SYSTEM if library.is_systems else library.folder

    return Policy(decide, "lib", bundled or "lib")


class Relocation:
    """It puts each binary of the tree into `staging`, changes it there, and has the tree use it."""

    def __init__(
        self, tree: Tree, build: Build, policy: Policy, staging: Path, host: Host, *, strip: bool
    ) -> None:
        self._tree, self._build, self._policy = tree, build, policy
        self._staging, self._strip, self._plan = staging, strip, build.configured.plan
        self._loaded_by = process.once(lambda source: loader.loaded_by(source, build, host))
        self._opened: set[str] = set()  # The names that `dlopen` asks for, which must stay.
        self._places: dict[str, str] = {}  # Of each binary in the tree, by its real source.

    def run(self) -> None:
        sources = {}
        for path, item in self._tree:
            # A binary for another kind of machine, such as firmware, is only data.
            if (
                item.source
                and item.is_binary
                and built_for(item.source) == self._plan["cpu"]["family"]
            ):
                sources[path] = item.source
        for path in sorted(sources, key=lambda path: RUNFILES in path):
            self._places.setdefault(os.path.realpath(sources[path]), path)
            # All folders are made first, since a policy may add links to other folders.
            (self._staging / path).parent.mkdir(parents=True, exist_ok=True)
        loaded = {p: self._loaded_by(s) for p, s in sources.items() if self._tree.items[p].is_elf}
        for name, file in {pair for one in loaded.values() for pair in one.items()}:
            self._note_opened(name, self._build.path(file or ""))
        for path in sources:
            self._relocate(path, loaded.get(path, {}))
        for path, item in self._tree:
            if item.link and (self._staging / path).parent.is_dir():
                (self._staging / path).symlink_to(item.link)

    def _note_opened(self, name: str, path: str) -> None:
        for other, file in loader.opened_by(name, path, self._plan).items():
            if not self._opened.issuperset([name, other]):
                self._opened |= {name, other}
                self._note_opened(other, file)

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
            self._refuse_executable_stack(path, item)
            self._patch(path, item, loaded)
        content = Item.of_file(item.origin, str(staged)).content
        self._tree.items[path] = item._replace(source=str(staged), content=content)

    def _refuse_executable_stack(self, path: str, item: Item) -> None:
        name = os.path.basename(path)
        is_opened = ".so" in name and (self._policy.is_for_python or not name.startswith("lib"))
        if is_opened and elf.has_executable_stack(str(self._staging / path)):
            raise Impossible(
                f"{path} (from {item.origin}) asks for an executable stack, and from glibc 2.41 "
                "on no program can open such a library.",
                "link it with -Wl,-z,noexecstack, unless it calls nested functions by pointer. The "
                "usual cause is an assembly source with no `.note.GNU-stack` section.",
            )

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
        if item.is_bundled:
            loader.refuse_to_copy(before.soname)
            folders += self._folders_of_plugins(before.soname, item.source, loaded)
        name = self._soname(path)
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
        if before.run_path and not run_path:
            self._run(path, prerequisites.patchelf(), "--remove-rpath", staged)
        if before.run_path:  # patchelf leaves the old one whole where a symbol shares its tail.
            elf.blank_unused_name(staged, ":".join(before.run_path))

    def _soname(self, path: str) -> str:
        """The name that its users ask for: that of its file, unless a link leads straight to it."""
        source = self._tree.items[path].source
        soname, (folder, name) = elf.read(source or "").soname, os.path.split(path)
        link = self._tree.items.get(os.path.join(folder, soname))
        return soname if link and link.link == name else name

    def _folders_of_plugins(self, soname: str, source: str, loaded: Loaded) -> Iterator[str]:
        for name, path in loader.opened_by(soname, source, self._plan).items():
            found = {other: file for other, file in self._loaded_by(path).items() if file}
            its_own = {**self._loaded_by(path), **loaded, **found}
            yield self._settle(LoadedLibrary(name, path, False, source), its_own)[0]

    def _needed(self, name: str, loaded: Loaded, user: str, origin: str) -> LoadedLibrary | None:
        """None for a library that is left to the machine that runs the file."""
        if elf.is_libc(os.path.basename(name)) or libraries.is_drivers(name) or name not in loaded:
            return None
        namesakes = (source for source, p in self._places.items() if self._soname(p) == name)
        if not (found := loaded[name] or next(namesakes, None)):
            raise Impossible(
                f"{origin} needs {name}, which the loader does not find.",
                "make that library a dependency, or install it on this machine.",
            )
        found = self._build.path(found)
        return LoadedLibrary(os.path.basename(name), found, self._build.is_own(found), user)

    def _settle(self, library: LoadedLibrary, loaded: Loaded) -> tuple[str, str]:
        """The folder to load it from, or none for the system's; and its name there."""
        source = os.path.realpath(library.path)
        if source not in self._places:
            fate = self._policy.decide(library)
            if fate != Fate.COPY:
                return fate if isinstance(fate, str) else "", library.name
            self._copy(library, source, loaded)
        return os.path.dirname(self._places[source]) or ".", self._soname(self._places[source])

    def _copy(self, library: LoadedLibrary, source: str, loaded: Loaded) -> None:
        origin = "a library of the build" if library.is_own else source
        item, name = Item.of_file(origin, source), library.name
        if loader.is_for_newer_cpus(library.path):
            raise Impossible(
                f"the only {name} is {library.path}, and a copy of it would crash on an older CPU.",
                "install that library's build for every CPU too.",
            )
        if self._policy.is_for_python and name not in self._opened:
            stem, _, rest = name.partition(".")
            name = f"{stem}-{hashlib.sha256(item.read()).hexdigest()[:8]}.{rest}"
        folder = self._policy.own_folder if library.is_own else self._policy.outside_folder
        path = f"{folder}/{name}"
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
        self, library: LoadedLibrary, loaded: Loaded, direct: Iterable[str]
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
