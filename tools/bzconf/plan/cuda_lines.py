"""The rc flags and machine packages that CUDA builds need."""

import os
from collections.abc import Iterator

from bzconf.model.settings import MIN_SM
from bzconf.model.tools import Library, Toolkit
from bzconf.plan.records import Line, MachinePackage, each, setting_flag
from bzconf.plan.request import Request
from bzconf.plan.selection import Cuda


def switch_flags(compiler: str | None, request: Request) -> tuple[str, ...]:
    """Turn CUDA on with `compiler`, or off with None."""
    flags = [
        setting_flag("_cuda", bool(compiler)),
        setting_flag("_cuda_compiler", compiler or "nvcc"),
    ]
    if request.rules_cuda:
        flags += [_rules(request, "enable", bool(compiler))]
        flags += [_rules(request, "compiler", compiler or "nvcc")]
    return tuple(flags)


def with_host_copts(flags: tuple[str, ...], request: Request) -> tuple[str, ...]:
    """Add what rules_cuda needs in order to pass the same `--copt`s to its host compiler."""
    if not request.rules_cuda:
        return flags
    copts = (flag.removeprefix("--copt=") for flag in flags if flag.startswith("--copt="))
    return (*flags, *(_rules(request, "host_copts", copt) for copt in copts))


def _rules(request: Request, name: str, value: object) -> str:
    return f"--@{request.rules_cuda}//cuda:{name}={value}"


def lines(cuda: Cuda | None, request: Request) -> Iterator[Line]:
    compiler = cuda.compiler if cuda and cuda.enabled else None
    reason = f"Build CUDA code with {compiler}." if compiler else "CUDA is off."
    yield Line(switch_flags(compiler, request), reason, "cuda")
    if not cuda:
        return
    toolkit, archs = cuda.toolkit, cuda.archs
    yield Line(
        (setting_flag("_cudart", _runtime(toolkit).label("library")),), f"{toolkit}.", "cuda-path"
    )
    codes = [*(f"sm_{arch}" for arch in archs.sass), *(f"compute_{arch}" for arch in archs.ptx)]
    yield Line(
        (
            setting_flag("_cuda_commands", _commands(cuda).label("commands")),
            *(
                setting_flag(f"_cuda_min_sm_{n}", True)
                for n in MIN_SM
                if n <= archs.every[0].number
            ),
        ),
        f"CUDA sources get binary code (sm_) and PTX (compute_) for {', '.join(codes)}.",
        "cuda-archs",
    )
    yield Line(
        (setting_flag("_cuda_pairs", ",".join(command.pair for command in cuda.commands)),),
        "The pairs of host and CUDA compiler that were proved.",
        "cuda-compiler",
    )
    for library in cuda.libraries:
        yield Line(
            (setting_flag(f"_{library.name}", _library(library).label("library")),),
            f"{library.name} {library.version} ({library.shared}).",
            f"{library.name}-path",
        )
    if request.rules_cuda:
        yield _rules_cuda_line(cuda, request)


def _rules_cuda_line(cuda: Cuda, request: Request) -> Line:
    tree = _conventional_tree(cuda.toolkit, request)
    variables = [
        f"CUDA_PATH={f'{request.workspace}/{tree.folder}/toolkit' if tree else cuda.toolkit.root}"
    ]
    variables += [f"CUDA_CLANG_PATH={c.clang.path}" for c in cuda.commands if c.clang][:1]
    specs = [
        *(f"compute_{arch}:sm_{arch}" for arch in cuda.archs.sass),
        *(f"compute_{arch}:compute_{arch}" for arch in cuda.archs.ptx),
    ]
    flags = (*each("repo_env", variables), _rules(request, "archs", ";".join(specs)))
    return Line(flags, "rules_cuda gets the same toolkit and architectures.", "cuda")


def packages(cuda: Cuda, request: Request) -> list[MachinePackage]:
    found = [_runtime(cuda.toolkit), _commands(cuda), _conventional_tree(cuda.toolkit, request)]
    return [*filter(None, found), *map(_library, cuda.libraries)]


def _runtime(toolkit: Toolkit) -> MachinePackage:
    """Static in a binary, but shared in a test, whose libraries cannot see the static one."""
    paths = {"shared": toolkit.cudart_shared, "static": toolkit.cudart}
    files = {kind: os.path.basename(path) for kind, path in paths.items() if path}
    links = {os.path.basename(path): path for path in paths.values() if path}
    includes = []
    if toolkit.layout != "debian":  # There the headers are in the compiler's own /usr/include.
        links["include"] = toolkit.include_dir
        includes = ["include", *["include/cccl"] * (toolkit.version.major >= 13)]
    context = {
        "title": str(toolkit),
        "includes": includes,
        "files": files,
        "linkopts": ["-ldl", "-lpthread", "-lrt"],
    }
    return MachinePackage("library", context, links)


def link_flags(library: Library) -> list[str]:
    """By its real path: behind a symlink of Bazel's, it would not find the libraries beside it."""
    folder = os.path.dirname(library.shared)
    return [
        library.shared,
        *([] if folder.startswith("/usr/lib") else ["-Xlinker", f"-rpath={folder}"]),
    ]


def _library(library: Library) -> MachinePackage:
    links = {f"include/{os.path.basename(header)}": header for header in library.headers}
    title = f"{library.name} {library.version}"
    context = {"title": title, "includes": ["include"], "linkopts": link_flags(library)}
    return MachinePackage("library", context, links)


def _commands(cuda: Cuda) -> MachinePackage:
    """As scripts, since Bazel 6 and 7 garble an action's arguments that are not ASCII."""
    scripts = {c.pair: ("/usr/bin/env", f"PATH={c.path}", *c.argv) for c in cuda.commands}
    return MachinePackage("commands", {"scripts": sorted(scripts)}, scripts=scripts)


def _conventional_tree(toolkit: Toolkit, request: Request) -> MachinePackage | None:
    """rules_cuda takes only NVIDIA's own layout, which symlinks can give to any toolkit."""
    if not request.rules_cuda or toolkit.layout not in ("conda", "wheel"):
        return None
    links = {
        "bin": os.path.dirname(toolkit.nvcc),
        "include": toolkit.include_dir,
        "lib64": os.path.dirname(toolkit.cudart),
        "nvvm": f"{toolkit.root}/nvvm",
        **({"targets": f"{toolkit.root}/targets"} if toolkit.layout == "conda" else {}),
    }
    # In a folder below the BUILD file, which would hide it from rules_cuda's glob.
    links = {f"toolkit/{name}": target for name, target in links.items()}
    return MachinePackage("plain", {"title": f"{toolkit}, laid out for rules_cuda"}, links)
