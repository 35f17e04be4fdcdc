"""The direct proof: runs the commands that Bazel would, in a scratch folder."""

import itertools
import os
import re
import signal
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from bzconf.base import process, system
from bzconf.base.paths import LOCAL
from bzconf.base.process import Completed
from bzconf.state.cache import Cache, digest
from bzconf.state.files import link
from bzconf.toolchain import passed_flags
from bzconf.toolchain.flags import BuildFlags
from bzconf.toolchain.program import (
    ASSERTION,
    LOADER_VARIABLES,
    OUTSIDE_INCLUDE,
    Program,
    Verdict,
    check_for_shortage,
    keep,
    with_versions,
)
from bzconf.toolchain.toolchain import Action, Kind, Toolchain

_SECONDS, _SCRIPT_SECONDS = 180, 600
_KINDS = {".c": Kind.C, ".cc": Kind.CXX}
_LOADER_TRACE = re.compile(r"(?m)^ *\d+:\t.*\n?")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
# MSVC's compiler and linker warn in any language, but always with these codes.
_IGNORED_FLAG = re.compile(
    r"\b(D9002|D9027|LNK4044)\b"
    r"|warning: (unknown argument ignored|ignoring (unknown argument|invalid /arch))"
)
_ILLEGAL_INSTRUCTION = 0xC000001D
_DLL_NOT_FOUND = 0xC0000135


class Step(NamedTuple):
    stage: str
    argv: Sequence[str]
    seconds: int = _SECONDS
    variables: Mapping[str, str] = {}


class DirectProver:
    """Runs each proof once for each state of the tools."""

    def __init__(self, cache: Cache, cpus: int) -> None:
        self._cache = cache
        # More proofs at once than CPUs would slow the longest proof.
        self._slots = threading.Semaphore(cpus)
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._verdicts: dict[str, Verdict] = {}

    def prove(self, toolchain: Toolchain, flags: BuildFlags, program: Program) -> Verdict:
        program = program.placed_in(".")
        plan = list(steps(toolchain, flags, program))
        if outside := _outside_include(toolchain, flags, plan):
            message = f"Bazel rejects {outside}, an include path outside the workspace."
            return Verdict(False, "compile", message, is_outside_include=True)
        files = dict(program.files)
        files |= passed_flags.of(program.passed_copts, ()).files
        if program.script:
            own = toolchain.own_compile_flags(Kind.CXX, flags) + toolchain.last_compile_flags()
            users = toolchain.user_compile_flags(Kind.CXX, flags)
            files |= {"script": program.script, "flags": "\n".join([*own, "--", *users, ""])}
        key = digest(files, program.links, plan, flags.env, length=32)
        with self._locks[key]:
            if key not in self._verdicts:
                verdict = self._recall(key)
                if not verdict:
                    paths = [*program.depends_on, *_files_used(toolchain, plan)]
                    self._cache.watch(paths)
                    with self._slots, tempfile.TemporaryDirectory(prefix="bzconf-") as folder:
                        _lay_out(program._replace(files=files), Path(folder))
                        verdict, said = _run(program, plan, flags, folder)
                        if program.lists_versions and verdict.ok:
                            verdict = with_versions(verdict, Path(folder, "proof.exe"))
                        if program.is_traced:
                            verdict, read = _traced(
                                toolchain, flags, program, verdict, said, folder
                            )
                            paths += read
                    keep(self._cache, key, verdict, paths, share=True)
                self._verdicts[key] = verdict
            return self._verdicts[key]

    def _recall(self, key: str) -> Verdict | None:
        if not (known := self._cache.get(key)):
            return None
        verdict = Verdict(*known)
        if not verdict.ok:
            process.log(f"A proof failed before, and no tool has changed:\n{verdict.output}")
        return verdict


def _lay_out(program: Program, folder: Path) -> None:
    for name in (*program.files, *program.links):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    for name, text in program.files.items():
        (folder / name).write_text(text, encoding="utf-8", errors="surrogateescape")
    for name, target in program.links.items():
        link(folder / name, target)
    (folder / LOCAL).mkdir()


def _run(
    program: Program, plan: list[Step], flags: BuildFlags, folder: str
) -> tuple[Verdict, dict[str, Completed]]:
    """The verdict, and what the last step of each stage said."""
    env, said = {**flags.env, "TMPDIR": folder}, {}
    for stage, argv, seconds, variables in plan:
        is_start = stage == "run" and not program.as_tool
        if is_start and system.NAME != "windows":
            env = {"PATH": env.get("PATH", ""), "ASAN_OPTIONS": "detect_leaks=0"}
        result = process.run(argv, timeout=seconds, env=env | {**variables}, cwd=folder)
        if system.NAME == "windows":
            result = _as_on_unix(result)
        said[stage] = result
        check_for_shortage(result, os.path.dirname(folder))
        # A program for a higher CPU level than this machine's has at least been loaded.
        if not result.ok and not (is_start and result.code == -signal.SIGILL):
            text = result.stderr + ("" if "-Wl,--trace" in argv else result.stdout)
            return failure(stage, text.replace(folder + os.sep, ""), result.code), said
    return Verdict(True), said


def _traced(
    toolchain: Toolchain,
    flags: BuildFlags,
    program: Program,
    verdict: Verdict,
    said: Mapping[str, Completed],
    folder: str,
) -> tuple[Verdict, list[str]]:
    """The verdict with what was read, and the paths to watch."""
    from bzconf.toolchain import reads  # Only a project with checks or dependencies needs it.

    nothing = Completed(0, "", "")
    read = reads.of(
        Path(folder).glob("*.d"),
        verdict,
        link_trace=said.get("link", nothing).stdout,
        loader_trace=said.get("run", nothing).stderr,
    )
    if verdict.ok and (name := read.beyond_sandbox(program, _known_folders(toolchain, flags))):
        message = f"it includes {name}, which is outside the include folders that Bazel is given."
        verdict = Verdict(False, "compile", message)
    return read.added_to(verdict, program), read.to_watch(
        program, header_dirs(toolchain, flags), folder
    )


def failure(stage: str, output: str, code: int | None = 1) -> Verdict:
    plain = _LOADER_TRACE.sub("", _COLOUR.sub("", output))
    ours = re.search(f'error.*"{ASSERTION}(.*?)"', plain)
    message = ours[1] if ours else Completed(code, "", plain).complaint
    is_assertion = stage == "compile" and (ASSERTION in plain or "Assembler" in plain)
    return Verdict(
        False,
        stage,
        message,
        plain[:4000],
        is_assertion=is_assertion,
        is_outside_include=OUTSIDE_INCLUDE in plain,
    )


def steps(toolchain: Toolchain, flags: BuildFlags, program: Program) -> Iterator[Step]:
    system_flag = "/I" if toolchain.compiler.cl else "-isystem"
    includes = [word for folder in program.includes for word in (system_flag, folder)]
    copts = (*includes, *program.copts)
    if program.passed_copts and not toolchain.compiler.cl:
        flags = flags._replace(copts=("-iquote", f"@{passed_flags.COPTS}", *flags.copts))
    objects, is_traced = [], program.is_traced and not toolchain.compiler.is_for_windows
    if program.script:
        source = next(iter(program.files))
        objects.append(f"{source}.o")
        start = ["/bin/sh", "script", toolchain.compiler.path, "flags"]
        mode = "relocatable" if program.device_link else "plain"
        command = [*start, mode, *copts, "-c", source, "-o", objects[0]]
        if program.quick_copts:
            yield Step("compile", [*command, *program.quick_copts])
        yield Step("compile", command, _SCRIPT_SECONDS)
        if program.device_link:
            objects.append("device.o")
            yield Step("link", [*start, "link", "-o", objects[1], objects[0]], _SCRIPT_SECONDS)
    for source in program.sources:
        objects.append(f"{source}.o")
        kind = _KINDS[os.path.splitext(source)[1]]
        trace = ("-MD", "-MF", f"{source}.d") if is_traced else ()
        action = Action(kind, (source,), objects[-1], (*copts, *trace))
        yield Step(
            "compile", toolchain.command(action, flags), variables=dict(toolchain.compiler.env)
        )
    if len(program.sources) > 1 and toolchain.compiler.triple.os == "linux":
        archive = Action(Kind.ARCHIVE, tuple(objects), "libproof.a")
        archiver, _, *files = toolchain.command(archive, flags)
        # With no index: for one, ar loads every linker plugin, which takes longer than a compile.
        yield Step("archive", [archiver, "rcSD", *files])
    if program.link:
        yield from _link_steps(toolchain, flags, program, objects)
    if program.runs:
        yield Step("run", ["./proof.exe"], variables=LOADER_VARIABLES if is_traced else {})


def _link_steps(
    toolchain: Toolchain, flags: BuildFlags, program: Program, objects: list[str]
) -> Iterator[Step]:
    inputs = (*objects, *program.pinned)
    options, own_env = program.linkopts, dict(toolchain.compiler.env)
    if program.is_traced and toolchain.compiler.triple.os == "linux":
        options = ("-Wl,--trace", *options)
    # Bazel puts the run path of a target's own files ahead of every flag.
    first = [f"-Wl,-rpath,$ORIGIN/{os.path.dirname(name)}" for name in program.pinned]
    compiler, *rest = toolchain.command(Action(Kind.LINK, inputs, "proof.exe", options), flags)
    yield Step("link", [compiler, *first, *rest], variables=own_env)
    if program.as_module:
        module = Action(Kind.LINK, inputs, "proof.so", ("-shared", *program.linkopts))
        command = toolchain.command(module, flags._replace(force_pic=False))
        yield Step("link", command, variables=own_env)


def _values(argv: Sequence[str], *names: str) -> Iterator[str]:
    """The values of flags such as `-I`, whether they are joined to it or follow it."""
    for word, following in itertools.pairwise([*argv, ""]):
        for name in names:
            if word.startswith(name):
                yield word.removeprefix(name) or following


def _known_folders(toolchain: Toolchain, flags: BuildFlags) -> list[str]:
    """Those that Bazel's toolchain sees the compiler search."""
    return [
        *toolchain.compiler.include_dirs,
        *filter(None, flags.variables.get("CPLUS_INCLUDE_PATH", "").split(":")),
        *_values(flags.listed("BAZEL_CXXOPTS") + flags.listed("BAZEL_CONLYOPTS"), "-I", "-isystem"),
    ]


def header_dirs(toolchain: Toolchain, flags: BuildFlags) -> list[str]:
    """The folders that are searched for headers, by the compiler and by the flags in force."""
    given = (*flags.copts, *flags.cxxopts, *flags.conlyopts)
    named = [flags.env.get(name, "") for name in ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")]
    return [
        *_known_folders(toolchain, flags),
        *_values(given, "-I", "-isystem", "-iquote", "-idirafter"),
        *(folder for path in named for folder in path.split(":") if folder),
    ]


def _outside_include(toolchain: Toolchain, flags: BuildFlags, plan: list[Step]) -> str | None:
    """Bazel takes an outside folder only below one that its toolchain saw the compiler search."""
    known = _known_folders(toolchain, flags)
    names = ("-I", "/I") if toolchain.compiler.cl else ("-I", "-isystem", "-iquote")
    for step in plan:
        folders = _values(step.argv, *names) if step.stage == "compile" else ()
        for folder in map(Path, map(os.path.normpath, folders)):
            is_outside = folder.is_absolute() or folder.parts[:1] == ("..",)
            if is_outside and not any(folder.is_relative_to(os.path.normpath(d)) for d in known):
                return str(folder)
    return None


def _files_used(toolchain: Toolchain, plan: list[Step]) -> list[str]:
    """The tools, and each path where a linked library is or could later be installed."""
    found = list(toolchain.compiler.files)
    if toolchain.binutils.assembler_folder:
        found.append(f"{toolchain.binutils.assembler_folder}/as")
    for step in plan:
        if step.stage in ("archive", "link"):
            found += libraries_used(step.argv, toolchain.binutils.library_dirs)
    if linker := toolchain.linker:
        folder = linker.folder or os.path.dirname(toolchain.compiler.path)
        found.append(f"{folder}/ld.{linker.name}")
    return found


def libraries_used(argv: Sequence[str], default_dirs: Sequence[str]) -> list[str]:
    folders = [*_values(argv, "-L"), *default_dirs, "/usr/local/lib", "/usr/local/lib64"]
    names = []
    for name in _values(argv, "-l"):
        names += [name[1:]] if name.startswith(":") else [f"lib{name}.so", f"lib{name}.a"]
    found = [os.path.join(folder, name) for folder in folders for name in names]
    return list(filter(os.path.isabs, [*argv, *found]))


def _as_on_unix(result: Completed) -> Completed:
    """An ignored flag counts as a failure, since the build would not be the one asked for."""
    if result.code == _ILLEGAL_INSTRUCTION:
        return result._replace(code=-signal.SIGILL)
    if result.code == _DLL_NOT_FOUND:
        return result._replace(stderr="error: a DLL that the program needs is not on PATH")
    for line in f"{result.stderr}\n{result.stdout}".splitlines() if result.ok else ():
        if _IGNORED_FLAG.search(line):
            return Completed(1, "", line)
    return result
