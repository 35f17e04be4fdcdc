"""The options that every workspace has."""

import re
from pathlib import Path

from bzconf.answers.option import Option, absolute
from bzconf.model import cpu_names, remote
from bzconf.model.cuda_arch import parse_archs


def tidy_compiler(text: str, base: Path) -> str:
    is_path = re.match(r"[^ ]*[/\\]", text) or ("/" in text and (base / text).exists())
    return absolute(text, base) if is_path and " /" not in text else text


def tidy_archs(text: str, _: Path) -> str:
    parse_archs(text)
    return text


_BESIDE = "found beside the toolkit or on the system"

CC = Option(
    "cc",
    "string",
    "The C and C++ compiler: gcc, clang, a program name or a path.",
    default_help="the best one that works with the rest",
    metavar="COMPILER",
    suggestions=("gcc", "clang"),
    tidy=tidy_compiler,
    ambient_variables=("CC",),
    question="Compiler",
    explanation="Give gcc, clang, a program name or a path.",
)
CPU = Option(
    "cpu",
    "string",
    "The CPU to build for: auto, native, baseline, avx, avx2, avx512, x86-64-v2 to v4, a CPU's "
    "name, or a family such as aarch64.",
    default_help="the highest portable level that the machine has, up to avx2",
    metavar="LEVEL",
    suggestions=("auto", "native", "baseline", "avx", "avx2", "avx512", "aarch64"),
    tidy=lambda text, _: cpu_names.canonical(text),
    question="CPU level",
    explanation="baseline runs on every CPU of this family; avx, avx2 and avx512 need those "
    "instructions; native uses all that this CPU has, and may run nowhere else.",
)
CUDA_ARCHS = Option(
    "cuda-archs",
    "string",
    "The compute capabilities to build for, such as 8.6, sm_80, 9.0a, Ampere or native.",
    default_help="the GPUs found, or else the toolkit's oldest",
    metavar="LIST",
    tidy=tidy_archs,
    separator=",",
    question="Compute capabilities",
    explanation="List them with commas. x.y or compute_xy builds binary code and PTX, which "
    "newer GPUs can run too; sm_xy builds binary code only. Each one adds build time and "
    "binary size.",
)
MACHINE = Option(
    "machine",
    "paths",
    "Build for this machine: a `bzconf detect --json` snapshot, or a copy of /proc/cpuinfo.",
    default_help="this machine",
    metavar="FILE",
)
OPTIONS: tuple[Option, ...] = (
    CC,
    CPU,
    Option(
        "cuda",
        "bool",
        "Build CUDA code.",
        default_help="on if a GPU and a toolkit are found, or a cuda-* value is given",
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
    ),
    CUDA_ARCHS,
    Option(
        "cuda-compiler",
        "choice",
        "What compiles CUDA sources.",
        default_help="nvcc",
        choices=("nvcc", "clang"),
        question="CUDA compiler",
    ),
    Option("cudnn-path", "path", "cuDNN's root.", default_help=_BESIDE, metavar="DIR"),
    Option("nccl-path", "path", "NCCL's root.", default_help=_BESIDE, metavar="DIR"),
    Option("tensorrt-path", "path", "TensorRT's root.", default_help=_BESIDE, metavar="DIR"),
    Option("copt", "words", "An extra compiler flag, proved like the rest.", metavar="FLAG"),
    Option(
        "jobs",
        "int",
        "How many actions Bazel runs at once.",
        default_help="from the CPUs and memory that this machine or container allows",
        bounds=(1, 5000),
    ),
    Option("disk-cache", "path", "A folder in which Bazel caches results.", metavar="DIR"),
    Option(
        "remote-cache",
        "string",
        "A shared cache: an http(s)://, grpc(s)://, gs:// or s3:// URL.",
        metavar="URL",
        tidy=lambda text, _: remote.checked(text, remote.CACHE_SCHEMES),
    ),
    Option(
        "remote-executor",
        "string",
        "A remote execution service: a grpc(s):// URL.",
        metavar="URL",
        tidy=lambda text, _: remote.checked(text, remote.EXECUTOR_SCHEMES),
    ),
    MACHINE,
)

# What `configure` takes besides options, and so what no option may be called.
CONTROLS = (
    *("profile", "workspace", "input", "no-input", "fresh", "unset", "dry-run", "check"),
    *("json", "help", "version"),
)
