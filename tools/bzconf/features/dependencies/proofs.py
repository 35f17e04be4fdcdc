"""The programs that prove a dependency. They ask of it all that a real target would."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from bzconf.engine.selection import Selection
from bzconf.features.dependencies import language
from bzconf.libraries import cpu_flags, known, likely_headers, mending
from bzconf.libraries.dependency import Dependency, NotFound
from bzconf.libraries.from_flags import ABI_MACRO
from bzconf.libraries.mending import Mend
from bzconf.libraries.resolve import Prove
from bzconf.libraries.search import Search
from bzconf.toolchain import check_sources, standards
from bzconf.toolchain.program import Program, Verdict
from bzconf.toolchain.sources import refuse_if
from bzconf.workspace.project.model import Check, Need

# These are C interfaces, and their proofs are our own, so no C++ standard changes the verdict.
_IN_ANY_STANDARD = ("openmp", "mpi", "blas", "lapack", "python")


class NeedProofs(NamedTuple):
    need: Need
    search: Search
    selection: Selection
    prove: Prove
    beside: Dependency | None = None  # The library that its `when` names.

    @property
    def mends(self) -> list[Mend]:
        return [
            mending.with_missing_folder,
            mending.with_pic,
            mending.with_whole_intrinsics,
            mending.with_needs_of_archive,
            self._with_library_beside,
            self._with_newer_standard,
        ]

    @property
    def is_elf(self) -> bool:
        return self.search.compiler.triple.os == "linux"

    def of_candidate(self, found: Dependency) -> Sequence[Program] | NotFound:
        """Its programs, unless something rules it out beforehand."""
        if found.version and not self.need.version_for_others.allows(found.version):
            others = ", ".join(self.need.same_as)
            return NotFound(f"is not {self.need.version_for_others}, as it must be for {others}")
        if self.need.program:
            return []
        if self.need.static and found.via == "compiler":
            return NotFound("comes with the compiler, so `static: true` cannot apply to it")
        if self.need.static and self.search.compiler.cl:
            return NotFound("may be an import library, so `static: true` cannot apply with MSVC")
        config = language.config_for(found, self.selection)
        if isinstance(config, NotFound):
            return config
        family = self.search.compiler.triple.family
        if not self.search.compiler.cl and (
            refusal := cpu_flags.objection(self.prove, family, found)
        ):
            return refusal
        return [program._replace(config=config) for program in self.programs(found)]

    def programs(self, found: Dependency) -> list[Program]:
        need, text = self.need, ""
        if need.known_as in known.KNOWN:
            text = known.EMBEDDED_PYTHON if need.embed else known.KNOWN[need.known_as].source
        links = not text or "main()" in text  # The rest take Python's symbols from the interpreter.
        if found.cxx11_abi and need.usage.language == "c++":
            is_other = f"!defined(__GLIBCXX__) || {ABI_MACRO} != {found.cxx11_abi}"
            message = f"it needs libstdc++ with {ABI_MACRO}={found.cxx11_abi}"
            text += "#include <cstddef>\n" + refuse_if(is_other, message)
        is_module = links and self._serves_extensions and _has_archive(found)
        programs = []
        for check in self._checks(found):
            whole = check._replace(snippet=text + (check.snippet or "") or None)
            for bare in check_sources.programs(whole, self.search.compiler, found.include_dirs):
                program = self._in_full(found).added_to(bare)
                is_plain_c = need.known_as in _IN_ANY_STANDARD and not check.headers
                programs.append(
                    program._replace(
                        copts=(*program.copts, *(["-fPIC"] if is_module else [])),
                        link=links,
                        runs=links and not check.snippet,  # A project's own code is never run.
                        as_module=is_module,
                        asks_of_language=program.asks_of_language and not is_plain_c,
                    )
                )
        return programs

    def likely(self, found: Dependency) -> likely_headers.Likely | None:
        """None if the project, or bzconf's own knowledge, says what to try."""
        need = self.need
        is_stated = need.usage.headers or need.usage.symbol or need.check_name
        if need.program or need.known_as in known.KNOWN or is_stated:
            return None
        return likely_headers.of(self.search, need.own_name, found)

    def _checks(self, found: Dependency) -> list[Check]:
        """Of three headers that are guessed, one may not be meant for users. Two must pass."""
        likely, check = self.likely(found), self.need.usage
        if not likely or not likely.names:
            return [check]
        groups = [likely.names]
        if len(likely.names) > 2:
            groups += itertools.combinations(likely.names, 2)
        # An old header may need stdio.h.
        return [check._replace(headers=("stdio.h", *group)) for group in groups]

    @property
    def _serves_extensions(self) -> bool:
        python = self.selection.request.project.need("python")
        return bool(python and not python.embed and self.is_elf)

    def _in_full(self, found: Dependency) -> Dependency:
        """With its shared libraries loaded, and its whole archive linked, used or not."""
        if not self.is_elf or not found.libraries:
            return found
        own, linkopts = found.libraries[0], ["-Wl,--no-as-needed", *found.linkopts]
        is_whole = own.endswith(".a") and own not in found.device_code and not self.need.embed
        if is_whole and own in linkopts:
            at = linkopts.index(own)
            whole = (
                "-Wl,--allow-multiple-definition,--whole-archive",
                own,
                "-Wl,--no-whole-archive",
            )
            linkopts[at : at + 1] = whole
        return found._replace(linkopts=tuple(linkopts))

    def _with_library_beside(
        self, search: Search, found: Dependency, verdict: Verdict
    ) -> Dependency | None:
        """A library that has `when: cuda` may take the toolkit's headers for granted."""
        return found._replace(base=self.beside) if self.beside and not found.base else None

    def _with_newer_standard(
        self, search: Search, found: Dependency, verdict: Verdict
    ) -> Dependency | None:
        """A .pc file seldom names the standard that its headers need."""
        selection = self.selection
        is_free = not selection.default and not standards.in_force(selection.request.given)
        if verdict.stage != "compile" or not is_free or self.need.usage.language != "c++":
            return None
        if "No such file" in verdict.message or "file not found" in verdict.message:
            return None
        year = "20" if "c++20" in verdict.output.lower() else "17"
        current = language.Dialect().having("", found, selection).standard
        if standards.is_older(current or language.standard_in_force(selection), year):
            return found._replace(standard=year)
        return None


def _has_archive(found: Dependency) -> bool:
    return any(path.endswith(".a") for path in found.libraries[:1])
