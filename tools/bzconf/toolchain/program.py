"""What a proof builds, and what comes of it."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from bzconf.base import system
from bzconf.base.errors import NoVerdict
from bzconf.base.process import Completed
from bzconf.state.cache import Cache
from bzconf.toolchain import symbol_versions

SOURCE_ENDINGS = (".c", ".cc")
ASSERTION = "bzconf: "
OUTSIDE_INCLUDE = "outside of the execution"  # Bazel's words.
# With these, glibc's loader binds every symbol at once, and names each file that it tries.
LOADER_VARIABLES = {"LD_BIND_NOW": "1", "LD_DEBUG": "libs"}
HERE = "\0"  # In a flag, the path from which the names of `links` start. No real flag has it.


class Program(NamedTuple):
    """A small target, in terms that both provers can build.

    `script` is the text of a program that compiles the first file in place of the C++ compiler.
    It is called as `script_objects` calls one.
    """

    files: Mapping[str, str]
    copts: tuple[str, ...] = ()
    linkopts: tuple[str, ...] = ()
    links: Mapping[str, str] = {}  # Symlinks to what lies outside the workspace.
    includes: tuple[str, ...] = ()  # Folders among `links`.
    header_dirs: tuple[str, ...] = ()  # The real folders behind `includes`.
    pinned: tuple[str, ...] = ()  # Libraries among `links`, linked and loaded ahead of all others.
    passed_copts: tuple[str, ...] = ()  # Those that a library hands on, ahead of the user's.
    link: bool = True
    runs: bool = False  # It must start with no LD_LIBRARY_PATH, unless it is cross-built.
    as_module: bool = False  # It must also link as a shared library, as a Python extension does.
    # Its verdict lists the files that were read, and is outdated when one of them changes.
    is_traced: bool = False
    lists_versions: bool = False  # Its verdict has the symbol versions that it needs.
    as_tool: bool = False  # Built as Bazel builds a tool that a rule runs.
    script: str = ""
    quick_copts: tuple[str, ...] = ()  # A first run of the script with these fails sooner.
    device_link: bool = False  # The script compiles relocatable code, and then links it.
    config: tuple[str, ...] = ()  # Bazel flags that follow those in force.
    depends_on: tuple[str, ...] = ()  # A change to any of these files outdates the verdict.
    asks_of_language: bool = False  # The verdict may turn on the default C++ standard.

    @property
    def sources(self) -> list[str]:
        """The files that the toolchain itself compiles."""
        return [name for name in self.files if name.endswith(SOURCE_ENDINGS)]

    @property
    def outside_files(self) -> list[str]:
        """The files that stand for those of a library's own package."""
        return [name for name in self.files if name.startswith("outside/")]

    def placed_in(self, folder: str) -> "Program":
        """With the paths that hold once its files are in `folder`."""
        return self._replace(
            files={name: text.replace(HERE, folder) for name, text in self.files.items()},
            passed_copts=tuple(word.replace(HERE, folder) for word in self.passed_copts),
        )


class Verdict(NamedTuple):
    """`stage` is what failed: analyse, compile, archive, link or run.

    `headers` and `loaded` are the outside files that a traced program read.
    """

    ok: bool
    stage: str = ""
    message: str = ""
    output: str = ""
    headers: Sequence[str] = ()
    loaded: Sequence[str] = ()
    versions: Mapping[str, str] = {}  # By kind, for a program that lists them.
    is_assertion: bool = False  # The proof's own source refused what the compiler was given.
    is_outside_include: bool = False  # Bazel rejects an include path that is not in the workspace.

    @property
    def action(self) -> str:
        """What could not be done, as a verb for a message."""
        return "build" if self.stage == "analyse" else self.stage

    @property
    def crashed(self) -> bool:
        return "Segmentation fault" in self.output


def check_for_shortage(result: Completed, folder: str) -> None:
    """End the run if a step failed for the machine's state, and not for the toolchain's."""
    if shortage := result.shortage:
        limits = "" if system.NAME == "windows" else ", or raise `ulimit`"
        raise NoVerdict(
            f"a proof could not be finished: {shortage}",
            f"free some room in {folder} or some memory{limits}; then run bzconf again.",
        )


def with_versions(verdict: Verdict, binary: Path) -> Verdict:
    needed = symbol_versions.needed_by(binary)
    return verdict._replace(versions={kind: str(version) for kind, version in needed.items()})


def keep(cache: Cache, key: object, verdict: Verdict, paths: Iterable[str], *, share: bool) -> None:
    """Remember a verdict, unless a tool crashed, as one does when it is short of memory."""
    if verdict.crashed:
        cache.is_repeatable = False
    else:
        cache.put(key, verdict, paths, share=share)
