"""CUDA's options, settings and configs."""

from pathlib import Path

from bzconf.answers.option import Option
from bzconf.base.paths import PACKAGE
from bzconf.base.version import Requirement, Version
from bzconf.engine.declaration import Declaration, KnownFailure, PackagePart
from bzconf.features.cuda.arch import CudaArch, parse_archs
from bzconf.features.cuda.variables import DIALECTS
from bzconf.workspace.project.model import Limit
from bzconf.workspace.settings import Setting, chain, switch

MIN_SM = (50, 60, 70, 75, 80, 86, 89, 90, 100, 120)
LIBRARIES = {"cudnn": "cuDNN", "nccl": "NCCL", "tensorrt": "TensorRT"}
TOOLKIT_LIBRARIES = (
    *("cublas", "cublaslt", "cufft", "curand", "cusolver", "cusparse", "nvrtc", "nvjitlink"),
    *("cupti", "nvtx", "cccl", "cuda_driver"),
)


def _tidy_archs(text: str, _: Path) -> str:
    parse_archs(text)
    return text


def _capabilities(text: str) -> Requirement:
    clauses = []
    for sign, bound in Requirement.parse(text.replace("sm_", "").replace("compute_", "")).clauses:
        arch = CudaArch.parse(str(bound))  # `75` is 7.5.
        clauses.append((sign, Version(divmod(arch.number, 10)) if arch else bound))
    return Requirement(tuple(clauses))


CUDA_ARCHS = Option(
    "cuda-archs",
    "string",
    "The compute capabilities to build for, such as 8.6, sm_80, 9.0a, Ampere or native.",
    default_help="the GPUs found, or else the toolkit's oldest",
    metavar="LIST",
    tidy=_tidy_archs,
    separator=",",
    question="Compute capabilities",
    explanation="List them with commas. x.y or compute_xy builds binary code and PTX, which "
    "newer GPUs can run too; sm_xy builds binary code only. Each one adds build time and "
    "binary size.",
    turns_on="cuda",
)
_OPTIONS = (
    Option(
        "cuda",
        "bool",
        "Build CUDA code.",
        default_help="on if a GPU and a toolkit are found, or a toolkit, capabilities or a "
        "compiler are given",
        question="Build CUDA code?",
    ),
    Option(
        "cuda-path",
        "path",
        "The CUDA toolkit's root.",
        default_help="the newest that supports the GPUs",
        metavar="DIR",
        ambient_variables=("CUDA_HOME", "CUDA_PATH"),
        question="CUDA toolkit",
        turns_on="cuda",
        names_tool=True,
    ),
    CUDA_ARCHS._replace(ambient_variables=tuple(DIALECTS), dialects=tuple(DIALECTS.items())),
    Option(
        "cuda-compiler",
        "choice",
        "What compiles CUDA sources.",
        default_help="nvcc",
        choices=("nvcc", "clang"),
        question="CUDA compiler",
        turns_on="cuda",
    ),
    Option("cuda-copt", "words", "An extra flag for the CUDA compiler.", metavar="FLAG"),
    *(
        Option(
            f"{name}-path",
            "path",
            f"{title}'s root.",
            default_help="found beside the toolkit or on the system",
            metavar="DIR",
        )
        for name, title in LIBRARIES.items()
    ),
)
_CUDA = switch("cuda")
_COMPILERS = [
    Setting(f"cuda_{name}", (("_cuda_compiler", name),)).within(_CUDA) for name in ("nvcc", "clang")
]

DECLARATION = Declaration(
    options=_OPTIONS,
    configs={
        "cuda": {"cuda": True},
        "cuda_clang": {"cuda": True, "cuda-compiler": "clang"},
        "nocuda": {"cuda": False},
    },
    limits={
        "cuda": Limit("The CUDA toolkit's version, where CUDA is used."),
        "cuda-archs": Limit("Every compute capability that is built.", _capabilities),
    },
    package=PackagePart(
        settings={
            "CUDA": [_CUDA, *_COMPILERS],
            "Every CUDA architecture that is built is at least N": chain(
                _CUDA, *(f"cuda_min_sm_{number}" for number in MIN_SM)
            ),
        },
        macros=("cuda", "cuda_nvcc", "cuda_clang"),
        libraries=(*LIBRARIES, *TOOLKIT_LIBRARIES),
        rules=("cuda_library", "cuda_binary", "cuda_test"),
        gpu_runtime="cudart",
    ),
    is_optional=True,
    plan_names=(
        *(f"cuda.{name}" for name in ("path", "version", "compiler", "sass", "ptx")),
        *(f"cuda.libraries.{name}" for name in LIBRARIES),
        *(f"cuda.toolkit_libraries.{name}" for name in TOOLKIT_LIBRARIES),
    ),
    ambient_variables=("CUDA_VISIBLE_DEVICES",),
    search_variables=("CUDA_DEVICE_ORDER", "CUDA_ROOT", "CUDAToolkit_ROOT"),
    failures=(
        KnownFailure(
            r"[Uu]nsupported (CUDA )?gpu architecture\W+(?P<what>\w+)",
            "the CUDA compiler does not support the architecture {what}.",
            "remove it from the target's copts, and choose architectures with "
            "`bzconf --cuda-archs`.",
        ),
        KnownFailure(
            rf"//{PACKAGE}/cc:(?P<name>{'|'.join(LIBRARIES)}) .*\n(.*\n)?.*:_not_found",
            "the target needs {name}, which was not found on this machine.",
            "give its root with `bzconf --{name}-path`; `bzconf explain {name}-path` says more.",
        ),
        KnownFailure(
            rf"//{PACKAGE}/cc:cudart .*\n(.*\n)?.*:_not_found",
            "the target needs CUDA, which is off.",
            "pass --cuda to bzconf; `bzconf explain cuda` says why it is off.",
        ),
    ),
)
