"""Adds C and C++ libraries to a tree, with all that their users need."""

import os
import re
from collections.abc import Iterator, Sequence

from bzconf.audit.libraries import is_drivers
from bzconf.base.errors import Impossible
from bzconf.dependencies import elf, usage
from bzconf.dependencies.usage import Usage
from bzconf.shipping import headers, package_files
from bzconf.shipping.package_files import PREFIX, Package
from bzconf.shipping.targets import Build, Library
from bzconf.shipping.tree import Item, Tree
from bzconf.workspace.project.shipped import Shipped

_SHARED = re.compile(r"lib(.+?)\.so(\.\d+)*")
_RUN_PATH = ("-Wl,-rpath,", "-Wl,-rpath-link,")
# Of the flags of the whole build, these must be the same for a library's users.
_SHARED_COPTS = ("-D_GLIBCXX_", "-stdlib=")
_SHARED_LINKOPTS = re.compile(
    r"-l(?!:libstdc\+\+).+|-L/.+|-pthread|-f(openmp|sanitize=).*|-stdlib=.+"
)


def add(
    tree: Tree, build: Build, entries: Sequence[Shipped], standard: str | None, *, bundle: bool
) -> None:
    """`standard` is the least C++ standard that the project needs."""
    files = [name for entry in entries for _, name in build.targets[entry.label].files]
    shared_names = {_stem(name) for name in files}
    for entry in entries:
        target = build.targets[entry.label]
        assert target.library
        library = _Library(tree, build, entry, target.library, bundle)
        package = Package(build.version_of(target), standard, folder=entry.folder)
        if target.files:
            package = library.add_shared(package, build.path(target.files[0][0]))
        else:
            name = os.path.basename(target.name)
            package = library.add_static(package, name, has_shared_twin=name in shared_names)
        headers.add(tree, build, target.library, entry.label)
        for path, text in package_files.of(library.with_compile_flags(package)).items():
            tree.add(path, Item(entry.label, os.fsencode(text)))


def _stem(path: str) -> str:
    match = _SHARED.fullmatch(os.path.basename(path))
    return match[1] if match else os.path.basename(path)


class _Library:
    def __init__(
        self, tree: Tree, build: Build, entry: Shipped, library: Library, bundle: bool
    ) -> None:
        self._tree, self._build, self._entry = tree, build, entry
        self._library, self._bundle = library, bundle

    def add_shared(self, package: Package, source: str) -> Package:
        """The file is named as the loader asks for it. Its other names are links."""
        name, folder, label = _stem(source), self._entry.folder, self._entry.label
        soname = os.path.basename(elf.read(source).soname)
        self._tree.add_file(f"{folder}/{soname}", label, source)
        for link in {os.path.basename(source), f"lib{name}.so"} - {soname}:
            self._tree.add(f"{folder}/{link}", Item(label, link=soname))
        return package._replace(
            name=name,
            file=soname,
            link_name=name,
            libs=list(self._workspace_libraries()),
            dependencies=self._dependencies(self._library.public_packages),
        )

    def add_static(self, package: Package, name: str, *, has_shared_twin: bool) -> Package:
        library, folder, label = self._library, self._entry.folder, self._entry.label
        whole, file = [], f"lib{name}.a" if library.archive else ""
        if library.archive:
            self._tree.add_file(f"{folder}/{file}", label, self._build.path(library.archive))
        if library.whole_archive:
            path = f"{folder}/lib{name}_alwayslink.a"
            self._tree.add_file(path, label, self._build.path(library.whole_archive))
            whole = [f"-Wl,--whole-archive,{PREFIX}/{path},--no-whole-archive"]
        packages = [link.package for link in library.links if link.package]
        of_the_build = filter(_SHARED_LINKOPTS.fullmatch, self._build.linkopts)
        runtime = "-lc++" if "-stdlib=libc++" in self._build.copts else "-lstdc++"
        return package._replace(
            name=f"{name}_static" if has_shared_twin else name,
            file=file,
            link_name=f":{file}" if has_shared_twin else name,
            first_libs=whole,
            libs=[*self._workspace_libraries(), *package_files.link_flags(self._own_link_flags())],
            dependencies=self._dependencies([*packages, *library.public_packages]),
            last_libs=[*of_the_build, runtime, "-lm"] if file or whole else [],
        )

    def with_compile_flags(self, package: Package) -> Package:
        own = [name for name in self._library.defines if not name.startswith(usage.MARK)]
        of_the_build = [flag for flag in self._build.copts if flag.startswith(_SHARED_COPTS)]
        return package._replace(cflags=[*(f"-D{name}" for name in own), *of_the_build])

    def _own_link_flags(self) -> Iterator[str]:
        for link in self._library.links:
            if link.package:
                continue
            if not any(file in flag for file in link.files for flag in link.flags):
                yield from link.flags
                continue
            yield from filter(_SHARED_LINKOPTS.fullmatch, link.flags)
            self._tree.warnings.append(
                f"the users of {self._entry.label} do not get the `linkopts` that go with "
                f"{link.files[0]}, which is not installed."
            )

    def _workspace_libraries(self) -> Iterator[str]:
        """The prebuilt shared libraries below it, and its `dynamic_deps`."""
        for path in dict.fromkeys(self._library.shared_libraries):
            yield self._copied(self._build.path(path))

    def _copied(self, source: str) -> str:
        path = f"{self._entry.folder}/{os.path.basename(elf.read(source).soname)}"
        is_own = self._build.is_own(source)
        item = Item.of_file(self._entry.label if is_own else os.path.realpath(source), source)
        self._tree.add(path, item._replace(is_bundled=not is_own))
        return f"{PREFIX}/{path}"

    def _dependencies(self, machine_packages: Sequence[str]) -> list[Usage]:
        found = []
        for package in dict.fromkeys(machine_packages):
            if not (one := usage.read(self._build.configured.workspace / package)):
                continue
            if package not in self._library.public_packages:
                one = one._replace(include_dirs=(), cflags=(), cxxflags=(), standard=None)
            if any(map(self._build.is_own, one.include_dirs)):
                raise Impossible(
                    f"{self._entry.label} gives its users the headers of {one.title}, which are "
                    f"installed inside the workspace, in {one.include_dirs[0]}.",
                    "install that library elsewhere, or put it in `implementation_deps`.",
                )
            found.append(self._with_copies(one))
        return found

    def _with_copies(self, dependency: Usage) -> Usage:
        """Where its shared libraries travel with the tree, users link those copies."""
        words = []
        for flag in package_files.link_flags(dependency.libs):
            name = os.path.basename(flag)
            is_shared = os.path.isabs(flag) and _SHARED.fullmatch(name) and not is_drivers(name)
            if flag.startswith(_RUN_PATH):
                words += [] if self._travels(flag.split(",", 2)[2]) else [flag]
            else:
                words.append(self._copied(flag) if is_shared and self._travels(flag) else flag)
        return dependency._replace(libs=words)

    def _travels(self, path: str) -> bool:
        return self._bundle or self._build.is_own(path)
