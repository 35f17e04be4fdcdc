"""The CUDA runtime, cuDNN, NCCL and TensorRT, each as a Dependency."""

import os
from pathlib import Path

from bzconf.base.errors import Impossible
from bzconf.dependencies import prefix
from bzconf.dependencies.dependency import Dependency
from bzconf.dependencies.prefix import Layout
from bzconf.engine.request import Request
from bzconf.engine.selection import Selection
from bzconf.engine.trial import Trial
from bzconf.features.cuda.toolkits import Toolkit
from bzconf.machine.host import Host
from bzconf.toolchain.program import Program

LAYOUTS = {
    "cudnn": Layout("cuDNN", "cudnn.h", "cudnn*.h", "cudnn_version*.h", "CUDNN", "cudnn"),
    "nccl": Layout("NCCL", "nccl.h", "nccl*", "nccl*.h", "NCCL", "nccl"),
    "tensorrt": Layout(
        "TensorRT", "NvInfer.h", "Nv*.h", "NvInferVersion*.h", "(?:NV_TENSORRT|TRT)", "nvinfer"
    ),
}
# C++ expressions that need each library to link.
_CALLS = {
    "cudnn": "cudnnGetVersion()",
    "nccl": "ncclGetVersion(nullptr)",
    "tensorrt": "getInferLibVersion()",
}


def runtime(toolkit: Toolkit) -> Dependency:
    """Static in a binary, but shared in a test, whose libraries cannot see the static one."""
    paths = {"shared": toolkit.cudart_shared, "static": toolkit.cudart}
    links = {os.path.basename(path): path for path in paths.values() if path}
    includes: tuple[str, ...] = ()
    if toolkit.layout != "debian":  # There the headers are in the compiler's own /usr/include.
        links["include"] = toolkit.include_dir
        includes = ("include", "include/cccl") if toolkit.version.major >= 13 else ("include",)
    return Dependency(
        str(toolkit),
        links=links,
        includes=includes,
        linkopts=("-ldl", "-lpthread", "-lrt"),
        imports={kind: os.path.basename(path) for kind, path in paths.items() if path},
    )


def search(host: Host, name: str, toolkit: Toolkit | None) -> Dependency | None:
    """The library beside the toolkit, or else on the system."""
    roots = []
    if toolkit:
        root = Path(toolkit.root)
        roots += [root, root.parent / name, root.parent.parent / "comm_libs" / root.name / name]
    roots += [*host.conda_prefixes(), *(site / "nvidia" / name for site in host.python_sites())]
    roots += [host.root / "usr/local", host.root / "usr"]
    return next(filter(None, (prefix.find(host, LAYOUTS[name], root) for root in roots)), None)


def stated(request: Request) -> dict[str, Dependency]:
    """The libraries whose roots were given. Raises if one is not there."""
    found = {}
    for name, layout in LAYOUTS.items():
        if root := request.answers.text(f"{name}-path"):
            library = prefix.find(request.host, layout, Path(root))
            if not library:
                lack = f"include/{layout.header} with a lib{layout.stem}.so of the same version"
                raise _unusable(request, name, f"it has no {lack}")
            found[name] = library
    return found


def prove(trial: Trial, selection: Selection, toolkit: Toolkit) -> dict[str, Dependency]:
    """Each library that links. Raises if a stated one does not."""
    request, given = trial.request, stated(trial.request)
    found = {name: given.get(name) or search(request.host, name, toolkit) for name in LAYOUTS}
    present = {name: library for name, library in found.items() if library}
    programs = [_program(name, library, toolkit) for name, library in present.items()]
    usable = {}
    for name, verdict in zip(present, trial.prove_all(selection, programs), strict=True):
        problem = f"it does not {verdict.stage}: {verdict.message}"
        if verdict.ok:
            usable[name] = present[name]
        elif name in given:
            raise _unusable(request, name, problem)
        else:
            trial.reject(f"{name}-path", present[name].location, problem)
    return usable


def _program(name: str, library: Dependency, toolkit: Toolkit) -> Program:
    text = f"#include <{LAYOUTS[name].header}>\n"
    text += f"int main() {{ return static_cast<int>({_CALLS[name]}); }}\n"
    return runtime(toolkit).added_to(library.added_to(Program({"main.cc": text}, ("-w",))))


def _unusable(request: Request, name: str, problem: str) -> Impossible:
    option, title = f"{name}-path", LAYOUTS[name].title
    return Impossible(
        f"{request.answers.text(option)}{request.answers.source_note(option)} is no usable "
        f"{title}: {problem}.",
        f"give the folder that holds {title}'s include and lib folders.",
        option=option,
    )
