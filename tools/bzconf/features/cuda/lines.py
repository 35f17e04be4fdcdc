"""The rc flags and machine packages that CUDA builds need."""

import json
from collections.abc import Iterator, Mapping, Sequence

from bzconf.base.paths import EDITOR_FLAGS
from bzconf.dependencies.dependency import Dependency
from bzconf.engine.records import Line
from bzconf.engine.request import Request
from bzconf.features.cuda import libraries, rules_cuda
from bzconf.features.cuda.arch import Archs
from bzconf.features.cuda.command import CLANGS_HEADERS, CudaCommand
from bzconf.features.cuda.declaration import LIBRARIES, MIN_SM
from bzconf.state.machine_package import MachinePackage
from bzconf.workspace import settings

_CLANGS_HEADERS = MachinePackage(
    "Empty headers, without which clangd cannot read CUDA", texts=dict.fromkeys(CLANGS_HEADERS, "")
)


def switch_flags(compiler: str | None, request: Request) -> tuple[str, ...]:
    """Turn CUDA on with `compiler`, or off with None."""
    is_on, name = bool(compiler), compiler or "nvcc"
    flags = [settings.flag("_cuda", is_on), settings.flag("_cuda_compiler", name)]
    if rules := rules_cuda.find(request):
        flags += [rules.flag("enable", is_on), rules.flag("compiler", name)]
    return tuple(flags)


def min_sm_settings(archs: Archs) -> list[str]:
    return [f"cuda_min_sm_{number}" for number in MIN_SM if number <= archs.every[0].number]


def for_commands(
    commands: Sequence[CudaCommand], found: Mapping[str, Dependency], request: Request
) -> Iterator[Line]:
    """`commands` are those that were proved, the default's first."""
    toolkit, archs = commands[0].toolkit, commands[0].archs
    runtime = settings.flag("_cudart", libraries.runtime(toolkit).label)
    yield Line((runtime,), f"{toolkit}.", "cuda-path")
    codes = [*(f"sm_{arch}" for arch in archs.sass), *(f"compute_{arch}" for arch in archs.ptx)]
    yield Line(
        (
            settings.flag("_cuda_commands", _scripts(commands).label("scripts")),
            *(settings.flag(f"_{name}", True) for name in min_sm_settings(archs)),
        ),
        f"CUDA sources get binary code (sm_) and PTX (compute_) for {', '.join(codes)}.",
        "cuda-archs",
    )
    yield Line(
        (settings.flag("_cuda_pairs", ",".join(command.pair for command in commands)),),
        "The pairs of host and CUDA compiler that were proved.",
        "cuda-compiler",
    )
    for name, library in found.items():
        reason = f"{name} {library.version} ({library.location})."
        yield Line(
            (settings.flag(f"_{name}", library.label),),
            reason,
            f"{name}-path" if name in LIBRARIES else name,
        )
    if rules := rules_cuda.find(request):
        clang = next((command.clang.path for command in commands if command.clang), None)
        flags = [*rules.toolkit_flags(request, toolkit, archs, clang)]
        flags += [rules.flag("copts", word) for word in commands[0].copts]
        theirs = [word for f in request.given.applied if f.line.number for word in f.words]
        flags += rules.accompanying([word for word in theirs if "=-std=" in word][-1:])
        yield Line(tuple(flags), "rules_cuda gets the same toolkit and architectures.", "cuda")


def packages(
    commands: Sequence[CudaCommand], found: Mapping[str, Dependency], request: Request
) -> Iterator[MachinePackage]:
    toolkit = commands[0].toolkit
    yield from (_scripts(commands), _CLANGS_HEADERS)
    for library in (libraries.runtime(toolkit), *found.values()):
        yield library.package
    if rules_cuda.find(request) and (tree := rules_cuda.conventional_tree(toolkit)):
        yield tree


def _scripts(commands: Sequence[CudaCommand]) -> MachinePackage:
    title = "The CUDA commands that were proved: a script for each pair of compilers"
    scripts = {command.pair: command.script for command in commands}
    for_editors = json.dumps(commands[0].editor_flags(_CLANGS_HEADERS.folder))
    return MachinePackage(title, scripts=scripts, texts={EDITOR_FLAGS: for_editors})
