"""The matrix's cells of workspaces with their own rc files, variables and toolchains.

Where bzconf accepts, Bazel must build the probe just as the plan says. Where it refuses, Bazel is
given the same request by hand, ahead of the workspace's own lines, and must not fulfil it.
"""

import json
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from devenv import projects
from devenv.bench.outcome import Outcome
from devenv.projects import Built
from devenv.workspace import Workspace

_COMPILERS = {"gcc": "/usr/bin/gcc", "clang": "/usr/lib/llvm-19/bin/clang"}
_SETTINGS = {"sse4_2", "avx", "avx2", "fma"}
_LEVELS = {"baseline": ("x86-64", set[str]()), "avx2": ("x86-64-v3", _SETTINGS)}


class Scenario(NamedTuple):
    rc: str = ""
    home_rc: str = ""
    env: Mapping[str, str] = {}
    registers: tuple[str, ...] = ()  # A compiler's family, and its toolchain's flags.
    by_flag: bool = False
    varies: str = "cc"  # What its cells state: cc or cpu.


SCENARIOS = {
    "plain": Scenario(),
    "usual flags": Scenario("build --copt=-Wextra --copt=-Werror --cxxopt=-std=c++17 -c opt"),
    "bad copt": Scenario("build --copt=-fbogus"),
    "bad conlyopt": Scenario("build --conlyopt=-fbogus"),
    "bad host copt": Scenario("build --host_copt=-fbogus"),
    "missing library": Scenario("build --linkopt=-lnope"),
    "real library": Scenario("common --linkopt=-lz"),
    "bad flag, config off": Scenario("build:x --copt=-fbogus"),
    "bad flag, config on": Scenario("build:x --config=y\nbuild:y --copt=-fbogus\nbuild --config=x"),
    "clang flag, by platform": Scenario(
        "build --enable_platform_specific_config\nbuild:linux --copt=-Wthread-safety"
    ),
    "gcc flag, at home": Scenario(home_rc="build --cxxopt=-fconcepts-diagnostics-depth=2"),
    "C++ standard as copt": Scenario("build --copt=-std=c++17"),
    "sanitizer, half": Scenario("build --copt=-fsanitize=address"),
    "LTO": Scenario("build --copt=-flto --linkopt=-flto"),
    "own linker": Scenario("build --linkopt=-fuse-ld=bfd --nostart_end_lib"),
    "missing linker": Scenario("build --linkopt=-fuse-ld=nope"),
    "outside include": Scenario("build --copt=-I/usr/include-mine"),
    "system include": Scenario("build --copt=-isystem --copt=/usr/include/linux"),
    "undeclared header": Scenario("build --copt=-include --copt=pre.h"),
    "system header": Scenario("build --copt=-include --copt=stddef.h"),
    "own CC": Scenario("build --repo_env=CC=clang-19"),
    "own CC, common": Scenario("common --action_env=CC=gcc-11"),
    "unknown Bazel flag": Scenario("build --copts=-O2"),
    "unknown start-up flag": Scenario("startup --bogus"),
    "unknown strategy": Scenario("build --spawn_strategy=bogus"),
    "missing status command": Scenario("build --workspace_status_command=/nope"),
    "undefined config": Scenario("build --config=nope"),
    "exported libc++": Scenario(env={"BAZEL_CXXOPTS": "-stdlib=libc++"}),
    "exported link flag": Scenario(env={"BAZEL_LINKOPTS": "-static-libgcc"}),
    "no C++ library": Scenario("build --repo_env=BAZEL_LINKLIBS=-lm"),
    "no toolchain": Scenario("build --repo_env=BAZEL_DO_NOT_DETECT_CPP_TOOLCHAIN=1"),
    "registered clang": Scenario(registers=("clang",)),
    "registered gcc, by flag": Scenario(registers=("gcc",), by_flag=True),
    "registered clang, only": Scenario(
        "build --action_env=BAZEL_DO_NOT_DETECT_CPP_TOOLCHAIN=1", registers=("clang",)
    ),
    "registered gcc, clang flag": Scenario("build --copt=-Wthread-safety", registers=("gcc",)),
    "registered, broken": Scenario(registers=("gcc", "-fbogus")),
    "own -march": Scenario("build --copt=-march=nehalem", varies="cpu"),
    "own -march=native": Scenario("build --copt=-march=native", varies="cpu"),
    "own -mavx": Scenario("common --copt=-mavx", varies="cpu"),
    "own -mno-fma": Scenario("build --cxxopt=-mno-fma", varies="cpu"),
    "own -maes": Scenario("build --copt=-maes", varies="cpu"),
    "registered, -mavx": Scenario(registers=("clang", "-mavx"), varies="cpu"),
    "registered, own -march": Scenario(
        "build --copt=-march=x86-64-v3", registers=("gcc",), varies="cpu"
    ),
}
_ON_BAZEL_6 = (
    *("usual flags", "bad host copt", "clang flag, by platform", "outside include", "own CC"),
    *("exported link flag", "no toolchain", "registered clang", "own -march", "LTO"),
)


class Cell(NamedTuple):
    bazel: int
    scenario: str
    cc: str = "auto"
    cpu: str = "auto"


def cells() -> Iterator[Cell]:
    for bazel, names in ((7, tuple(SCENARIOS)), (6, _ON_BAZEL_6)):
        for name in names:
            if SCENARIOS[name].varies == "cc":
                yield from (Cell(bazel, name, cc=cc) for cc in ("auto", *_COMPILERS))
            else:
                yield from (Cell(bazel, name, cpu=cpu) for cpu in ("auto", *_LEVELS))


def _prepare(workspace: Workspace, cell: Cell) -> None:
    scenario = SCENARIOS[cell.scenario]
    workspace.reset()
    if cell.bazel == 6:
        workspace.without_bzlmod()
    workspace.write({**projects.PROBE, "pre.h": ""})
    workspace.append(".bazelrc", f"{scenario.rc}\n")
    workspace.append("../home/.bazelrc", f"{scenario.home_rc}\n")
    workspace.env.update(scenario.env)
    if scenario.registers:
        family, *flags = scenario.registers
        projects.register(workspace, _COMPILERS[family], *flags, by_flag=scenario.by_flag)


def judge(workspace: Workspace, cell: Cell) -> Outcome:
    _prepare(workspace, cell)
    done = workspace.bzconf(
        "--no-cuda", f"--cc={cell.cc}", f"--cpu={cell.cpu}", "--json", code=None
    )
    if done.returncode:
        return Outcome(False, _by_hand(workspace, cell), done.stderr)
    plan, built = json.loads(done.stdout), projects.build_probe(workspace)
    reported = (plan["cc"]["family"], plan["cc"]["version"].split(".")[0])
    is_as_reported = (
        built is not None
        and (built.family, built.major) == reported
        and built.features & _SETTINGS == _SETTINGS.intersection(plan["settings"])
    )
    return Outcome(True, is_as_reported and _fulfils(built, cell), done.stderr)


def _fulfils(built: Built | None, cell: Cell) -> bool:
    if not built or cell.cc not in ("auto", built.family):
        return False
    return cell.cpu == "auto" or built.features & _SETTINGS == _LEVELS[cell.cpu][1]


def _by_hand(workspace: Workspace, cell: Cell) -> bool:
    """Whether any compiler that the cell allows gives just what it asks for."""
    theirs = workspace.read(".bazelrc")
    for family in _COMPILERS if cell.cc == "auto" else [cell.cc]:
        workspace.env["CC"] = _COMPILERS[family]
        level = f"common --copt=-march={_LEVELS[cell.cpu][0]}\n" if cell.cpu != "auto" else ""
        workspace.write({".bazelrc": level + theirs})
        built = projects.build_probe(workspace)
        # AES is beyond every level, so it shows that another -march has had the last word.
        if built and _fulfils(built, cell) and not (level and "aes" in built.features):
            return True
    return False
