"""A library or a program outside the workspace: how it is used, proved and given to Bazel."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from bzconf.base.render import render
from bzconf.base.version import Version
from bzconf.libraries import conditional_flags, declared_links, usage
from bzconf.state.cache import digest
from bzconf.state.machine_package import MachinePackage, Site
from bzconf.toolchain import passed_flags
from bzconf.toolchain.program import HERE, Program

_FIRST = "include-first"


class Dependency(NamedTuple):
    """Bazel rejects absolute include paths, so headers are reached through `links`.

    The name of each link to headers starts with `include`. In a flag, `HERE/` leads to such a name.
    """

    title: str
    version: Version | None = None
    via: str = ""  # The finder.
    location: str = ""  # For people.
    links: Mapping[str, str] = {}
    includes: tuple[str, ...] = ()  # Folders among `links`.
    defines: tuple[str, ...] = ()
    copts: tuple[str, ...] = ()  # Other flags that its users are compiled with.
    cxx_copts: tuple[str, ...] = ()  # Those that are for C++ alone.
    family: str = ""  # Of the compiler that is given them.
    linkopts: tuple[str, ...] = ()
    is_for_cl: bool = False  # Its `linkopts` go to MSVC's linker, and not to a compiler driver.
    run_path: tuple[str, ...] = ()  # The folders that `linkopts` have the loader search.
    # Headers and libraries that must win over others of their names, each by that name.
    pinned_headers: Mapping[str, str] = {}
    pinned_libraries: Mapping[str, str] = {}
    stand_ins: Mapping[str, str] = {}  # Texts that take the place of headers, by their names.
    device_code: tuple[str, ...] = ()  # Archives that need a device link.
    imports: Mapping[str, str] = {}  # A `static` and a `shared` file among `links`, for Bazel.
    base: "Dependency | None" = None  # One that it needs, and whose package is written anyway.
    source: str = ""  # C++ text that is a part of the library.
    standard: str | None = None  # The least C++ standard that its users need.
    cxx11_abi: str | None = None  # Its `_GLIBCXX_USE_CXX11_ABI`.
    include_dirs: tuple[str, ...] = ()  # As the finder gave them.
    libraries: tuple[str, ...] = ()  # The files that are linked, its own first.
    program: str = ""  # What to run, if it is a program or comes with one.
    files: tuple[str, ...] = ()  # An upgrade changes one of these.
    digest: str = ""  # Of their content.
    headers_digest: str = ""  # Of the system's headers that its proof read.
    site: Site | None = None  # The environment that has its files, which Bazel gets as inputs.

    def added_to(self, program: Program) -> Program:
        """`program` as a target that depends on this library."""
        program = self.base.added_to(program) if self.base else program
        imported = [self.links[self.imports["static"]]] if "static" in self.imports else []
        links = {**self.links, **self._pinned_header_links, **self._pinned_library_links}
        # Two libraries may name their links alike.
        folder = f"outside/{digest(links, self.copts, self.cxx_copts, self.stand_ins)}"
        copts, texts = self._flags_and_texts(f"{HERE}/{folder}", f"{HERE}/{folder}")
        files = {f"{folder}/{name}": text for name, text in texts.items()}
        files |= {"library.cc": self.source} if self.source else {}
        includes = [f"{folder}/{name}" for name in self.includes]
        return program._replace(
            files={**program.files, **files},
            links={**program.links, **{f"{folder}/{name}": to for name, to in links.items()}},
            includes=tuple(dict.fromkeys([*program.includes, *includes])),
            header_dirs=(*program.header_dirs, *self.include_dirs),
            pinned=(*program.pinned, *(f"{folder}/{name}" for name in self._pinned_library_links)),
            copts=(*(f"-D{define}" for define in self.defines), *program.copts),
            passed_copts=(*program.passed_copts, *copts),
            linkopts=(*program.linkopts, *imported, *self.linkopts),
            depends_on=(*program.depends_on, *links.values(), *self.files),
        )

    @property
    def _pinned_header_links(self) -> dict[str, str]:
        return {f"{_FIRST}/{name}": path for name, path in self.pinned_headers.items()}

    @property
    def _pinned_library_links(self) -> dict[str, str]:
        return {f"pinned/{name}": path for name, path in self.pinned_libraries.items()}

    def _flags_and_texts(self, headers: str, extras: str) -> tuple[list[str], dict[str, str]]:
        """The flags for its users, and the files that those name.

        `headers` is the folder of `links`. `extras` has those files, and the pinned headers.
        """
        copts, cxx_copts = (
            [word.replace(HERE, headers) for word in words]
            for words in (self.copts, self.cxx_copts)
        )
        # These flags come ahead of every library's `includes`, whatever the order of `deps`.
        first = ["-isystem", f"{extras}/{_FIRST}"] if self.pinned_headers or self.stand_ins else []
        copts, texts = conditional_flags.guarded(copts, cxx_copts, self.family, extras)
        texts |= {f"{_FIRST}/{name}": text for name, text in self.stand_ins.items()}
        return [*first, *copts], texts

    @property
    def paths(self) -> list[str]:
        """What a build reads or runs outside the workspace."""
        return [*self.links.values(), *self.libraries, *filter(None, [self.program])]

    @property
    def package(self) -> MachinePackage:
        title = f"{self.title} {self.version or ''}".strip()
        if self.via == "program":
            script = render("libraries/templates/program", path=self.program, digest=self.digest)
            return MachinePackage(title, scripts={"program": script})
        # Bazel sees no change to a system's header or to a linked file, but it sees these.
        mark = [f"{usage.MARK}{self.digest}{self.headers_digest}"] if self.digest else []
        header_links = {name: to for name, to in self.links.items() if name.startswith("include")}
        headers = _of_headers(header_links, self.includes, {})._replace(site=self.site)
        _, extra_texts = self._flags_and_texts(headers.folder, "")
        extras = _of_headers(self._pinned_header_links, (), extra_texts)._replace(site=self.site)
        copts, _ = self._flags_and_texts(headers.folder, extras.folder)
        needs = tuple(package for package in (headers, extras) if package.links or package.texts)

        declared = declared_links.of(self.site, self.linkopts)
        pinned = {f"pinned/{name}": path for name, path in declared.loaded.items()}
        pinned |= self._pinned_library_links
        passed, linkopts = passed_flags.of(copts, declared.linkopts)
        texts = {"digest": self.digest, "library.cc": self.source, **passed}
        texts[usage.FILE] = self._usage.text()
        texts = {name: text for name, text in texts.items() if text}
        device_links = {f"device/{i}.a": path for i, path in enumerate(self.device_code)}
        other_links = {name: to for name, to in self.links.items() if name not in header_links}
        harmless = "-LIBPATH:" if self.is_for_cl else "-D"  # A flag that only changes the command.
        context = {
            "srcs": [*(["library.cc"] if self.source else []), *pinned],
            "linker_inputs": [package.label("inputs") for package in declared.packages],
            "data": [*(["digest"] if self.digest else []), *device_links],
            "defines": (*self.defines, *mark),
            "linkopts": (*linkopts, *(harmless + macro for macro in mark if self.libraries)),
            "tags": ["manual", *(["bzconf_device_code"] if device_links else [])],
            "imports": self.imports,
            "passed": list(passed),
            "deps": [
                *([":flags"] if passed else []),
                *([":files"] if self.imports else []),
                *(package.label("headers") for package in needs),
                *([self.base.label] if self.base else []),
            ],
        }
        return MachinePackage(
            title,
            "libraries/templates/library.BUILD",
            context,
            other_links | pinned | device_links,
            texts=texts,
            rules=passed_flags.RULE if passed else {},
            needs=(*needs, *declared.packages),
            site=self.site,
        )

    @property
    def _usage(self) -> usage.Usage:
        def outside(words: tuple[str, ...]) -> list[str]:
            """With each path through `links` made the real one."""
            for name, path in sorted(self.links.items(), reverse=True):  # `include10` first.
                words = tuple(word.replace(f"{HERE}/{name}", path) for word in words)
            return list(words)

        imported = self.imports.get("static") or self.imports.get("shared")
        libs = [*([self.links[imported]] if imported else []), *self.linkopts]
        is_systems = self.location.startswith(("/usr/lib", "/usr/share", "/usr/local/lib"))
        is_named = self.via == "pkg-config" and is_systems and not any(map(os.path.isabs, libs))
        through_links = outside(tuple(f"{HERE}/{name}" for name in self.includes))
        return usage.Usage(
            title=f"{self.title} {self.version or ''}".strip(),
            pkg_config=self.title if is_named else None,
            include_dirs=[
                f
                for f in self.include_dirs or through_links
                if f != "/usr/include" and HERE not in f
            ],
            cflags=outside(self.copts),
            cxxflags=outside(self.cxx_copts),
            standard=self.standard,
            libs=libs,
        )

    @property
    def label(self) -> str:
        return self.package.label("scripts" if self.via == "program" else "library")

    def __str__(self) -> str:
        name = f"{self.title} {self.version or ''}".strip()
        return f"{name} ({self.location})" if self.location else name


def _of_headers(
    links: Mapping[str, str], includes: tuple[str, ...], texts: Mapping[str, str]
) -> MachinePackage:
    """The libraries of one prefix share it, so a sandbox gets that prefix's headers only once."""
    template = "libraries/templates/headers.BUILD"
    return MachinePackage("Headers", template, {"includes": includes}, links, texts=texts)


class NotFound(NamedTuple):
    """Where a finder looked, or why what it found is of no use."""

    reason: str
    is_broken: bool = False  # Something is installed there, and does not work.
    fix: str = ""
    missing_tool: str = ""  # The program without which nobody could look there.
