"""Adds C and C++ libraries to a tree, with all that their users need."""

import os
import re
from collections.abc import Iterator, Sequence

from bzconf.audit.libraries import is_drivers
from bzconf.base import elf
from bzconf.base.errors import Impossible
from bzconf.libraries import usage
from bzconf.libraries.usage import Usage
from bzconf.shipping import archives, cmake_package, headers
from bzconf.shipping.package import PREFIX, Package, link_flags, pc_file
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
# A macro that passes through pkg-config, CMake, a build tool and a shell as it is.
_PLAIN_MACRO = re.compile(r'\w+(=[\w.,:+/"=-]*( [\w.,:+/"-]+)*)?', re.ASCII)


def add(
    tree: Tree, build: Build, entries: Sequence[Shipped], standard: str | None, bundled: str | None
) -> None:
    """`standard` is the least C++ standard that the project needs.

    `bundled` is the folder for copies of outside libraries, if those are to be copied.
    """
    shared = {}
    for entry in entries:
        for path, _ in build.targets[entry.label].files:
            shared[entry] = _add_shared(tree, entry, build.path(path))
    shared_names = {package.name for package in shared.values()}
    by_cmake_name: dict[tuple[str, str], dict[str, Package]] = {}
    for entry in entries:
        target = build.targets[entry.label]
        assert target.library
        library = _Library(tree, build, entry, target.library, bundled)
        if entry in shared:
            package = library.with_needs(shared[entry])
        else:
            name = os.path.basename(target.name)
            package = library.add_static(name, has_shared_twin=name in shared_names)
        package = package._replace(version=build.version_of(target), standard=standard)
        package = library.add_headers(_named(package, entry))
        pc_path = f"{entry.folder}/pkgconfig/{package.name}.pc"
        tree.add(pc_path, Item(entry.label, os.fsencode(pc_file(package))))
        by_cmake_name.setdefault((entry.folder, package.cmake_name), {})[entry.label] = package
    family = build.configured.plan["cpu"]["family"]
    for packages in by_cmake_name.values():
        for path, text in cmake_package.files([*packages.values()], family).items():
            tree.add(path, Item(", ".join(packages), os.fsencode(text)))


def _add_shared(tree: Tree, entry: Shipped, source: str) -> Package:
    """The file has the longest of its names, and each shorter one is a link to the next."""
    name, built = _stem(source), os.path.basename(source)
    soname = os.path.basename(elf.read(source).soname)
    file = built if built.startswith(f"{soname}.") else soname
    tree.add_file(f"{entry.folder}/{file}", entry.label, source)
    for link in {built, soname, f"lib{name}.so"} - {file}:
        tree.add(
            f"{entry.folder}/{link}", Item(entry.label, link=file if link == soname else soname)
        )
    return Package(entry.folder, name, file=file, soname=soname, link_name=name)


def _stem(path: str) -> str:
    match = _SHARED.fullmatch(os.path.basename(path))
    return match[1] if match else os.path.basename(path)


def _named(package: Package, entry: Shipped) -> Package:
    namespace, _, target = (entry.cmake or package.name).partition("::")
    return package._replace(
        name=entry.pkg_config or package.name,
        cmake_name=namespace,
        cmake_target=f"{namespace}::{target or namespace}",
    )


class _Library:
    def __init__(
        self, tree: Tree, build: Build, entry: Shipped, library: Library, bundled: str | None
    ) -> None:
        self._tree, self._build, self._entry = tree, build, entry
        self._library, self._bundled = library, bundled

    def with_needs(self, shared: Package) -> Package:
        needs = self._dependencies(self._library.public_packages)
        return shared._replace(libs=self._workspace_libraries(), dependencies=needs)

    def add_static(self, name: str, *, has_shared_twin: bool) -> Package:
        library, folder, label = self._library, self._entry.folder, self._entry.label
        file, whole = f"lib{name}.a", f"lib{name}_alwayslink.a"
        parts = {file: library.archive, whole: library.whole_archive}
        code = {name: self._build.path(path) for name, path in parts.items() if path}
        for destination, source in code.items():
            self._tree.add_file(f"{folder}/{destination}", label, source)
        if code:
            archives.refuse_unless_pic([*code.values()], label, self._build)
        packages = [link.package for link in library.links if link.package]
        dependencies = self._dependencies([*packages, *library.public_packages])
        return Package(
            folder,
            name=f"{name}_static" if has_shared_twin else name,
            file=file if file in code else "",
            link_name=f":{file}" if has_shared_twin else name,
            whole_archive=f"{PREFIX}/{folder}/{whole}" if whole in code else "",
            libs=[*self._workspace_libraries(), *link_flags(self._own_link_flags(name))],
            dependencies=dependencies,
            last_libs=self._runtime([*code.values()], dependencies) if code else [],
        )

    def _runtime(self, code: list[str], dependencies: Sequence[Usage]) -> list[str]:
        """What Bazel adds to every link, as far as this code needs it."""
        flags = [*filter(_SHARED_LINKOPTS.fullmatch, self._build.linkopts)]
        theirs = [f for one in dependencies for f in one.libs if f.endswith(".a")]
        if any(map(archives.has_cxx, [*code, *filter(os.path.isfile, theirs)])):
            return [*flags, "-lc++" if "-stdlib=libc++" in self._build.copts else "-lstdc++", "-lm"]
        return [*(flag for flag in flags if "++" not in flag), "-lm"]

    def add_headers(self, package: Package) -> Package:
        """A macro that some tool on its way would change goes in a header that `-include` names."""
        has_headers = headers.add(self._tree, self._build, self._library, self._entry.label)
        macros = [macro for macro in self._library.defines if not macro.startswith(usage.MARK)]
        cflags = [f"-D{macro}" for macro in macros if _PLAIN_MACRO.fullmatch(macro)]
        cflags += [flag for flag in self._build.copts if flag.startswith(_SHARED_COPTS)]
        if others := [macro.partition("=") for macro in macros if f"-D{macro}" not in cflags]:
            path = f"{headers.FOLDER}/{package.name}-defines.h"
            lines = [f"#define {name} {value if sign else 1}\n" for name, sign, value in others]
            self._tree.add(path, Item(self._entry.label, os.fsencode("".join(lines))))
            cflags += ["-include", f"{PREFIX}/{path}"]
        return package._replace(has_headers=has_headers, cflags=cflags)

    def _own_link_flags(self, name: str) -> Iterator[str]:
        """A file that a flag names, such as a linker script, is installed too."""
        for link in (link for link in self._library.links if not link.package):
            places = {file: f"{self._entry.folder}/{name}/{short}" for file, short in link.files}
            for flag in link.flags:
                file = max((file for file in places if file in flag), key=len, default=None)
                if not file:
                    yield flag
                    continue
                self._tree.add_file(places[file], self._entry.label, self._build.path(file))
                yield flag.replace(f"./{file}", file).replace(file, f"{PREFIX}/{places[file]}")

    def _workspace_libraries(self) -> list[str]:
        """The prebuilt shared libraries below it, and its `dynamic_deps`."""
        paths = dict.fromkeys(self._library.shared_libraries)
        return [word for path in paths for word in self._copied(self._build.path(path))]

    def _copied(self, source: str) -> list[str]:
        """The words that link the copy. No loader searches a bundle's own folder unasked."""
        is_own, name = self._build.is_own(source), os.path.basename(elf.read(source).soname)
        folder = self._entry.folder if is_own else self._bundled or self._entry.folder
        path = os.path.normpath(f"{folder}/{name}")
        if not self._tree.items.get(path, Item("")).link:  # Else it has an entry of its own.
            item = Item.of_file(self._entry.label if is_own else os.path.realpath(source), source)
            self._tree.add(path, item._replace(is_bundled=not is_own))
        run_path = [f"-Wl,-rpath,{PREFIX}/{folder}"] if folder == self._bundled else []
        return [f"{PREFIX}/{path}", *run_path]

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
        for flag in link_flags(dependency.libs):
            name = os.path.basename(flag)
            is_shared = os.path.isabs(flag) and _SHARED.fullmatch(name) and not is_drivers(name)
            if flag.startswith(_RUN_PATH):
                words += [] if self._travels(flag.split(",", 2)[2]) else [flag]
            else:
                words += self._copied(flag) if is_shared and self._travels(flag) else [flag]
        return dependency._replace(libs=words)

    def _travels(self, path: str) -> bool:
        return bool(self._bundled) or self._build.is_own(path)
