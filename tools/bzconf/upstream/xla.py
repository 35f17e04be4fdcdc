"""XLA's `build_tools/configure/configure.py`."""

from bzconf.answers.option import tidy_program
from bzconf.base.errors import Impossible
from bzconf.engine.records import each
from bzconf.features.cuda.hardware import gpus_of
from bzconf.toolchain.compiler import Compiler
from bzconf.upstream import compilers, hermetic_cuda, rocm
from bzconf.upstream.script import CPU, Draft, Script, option

_OPTIONS = (
    option(
        "backend",
        "choice",
        "What XLA runs on.",
        choices=("cpu", "cuda", "rocm", "sycl"),
        default_help="cuda if a GPU is found, else cpu",
        question="Backend",
    ),
    option(
        "os",
        "choice",
        "The system to configure for.",
        choices=("linux", "darwin", "windows"),
        default_help="this one",
    ),
    option(
        "host-compiler", "choice", "The C++ compiler.", choices=("clang", "gcc"), default="clang"
    ),
    option(
        "cuda-compiler", "choice", "The CUDA compiler.", choices=("nvcc", "clang"), default="nvcc"
    ),
    option("rocm-compiler", "choice", "The ROCm compiler.", choices=("hipcc",), default="hipcc"),
    option("sycl-compiler", "choice", "The SYCL compiler.", choices=("icpx",), default="icpx"),
    compilers.CLANG_PATH,
    option("gcc-path", "string", "The gcc.", tidy=tidy_program),
    option("lld-path", "path", "ld.lld.", default_help="PATH's, with a local clang"),
    option(
        "compiler-options",
        "string",
        "Compiler flags, with commas between.",
        separator=",",
        default="-Wno-sign-compare",
    ),
    CPU,
    option(
        "python-bin-path",
        "string",
        "The Python to build with.",
        tidy=tidy_program,
        default_help="python3",
    ),
    option(
        "ld-library-path",
        "string",
        "For the build's actions.",
        ambient_variables=("LD_LIBRARY_PATH",),
    ),
    option("nccl", "bool", "Build with NCCL.", default=False),
    hermetic_cuda.ARCHS,
    hermetic_cuda.CUDA_VERSION,
    hermetic_cuda.CUDNN_VERSION,
    *hermetic_cuda.LOCAL_PATHS,
    *rocm.OPTIONS,
)
_SKIPPED_TAGS = {
    "cpu": ("gpu",),
    "cuda": ("rocm-only", "oneapi-only"),
    "rocm": ("cuda-only", "oneapi-only"),
    "sycl": ("cuda-only", "rocm-only", "no-oneapi"),
}


def _write(draft: Draft) -> None:
    backend = draft.text("backend") or ("cuda" if gpus_of(draft.machine).devices else "cpu")
    if not draft.text("backend") and (problem := gpus_of(draft.machine).problem):
        draft.warnings.append(f"{problem.rstrip('.')}.")
    system = draft.text("os") or draft.machine.os.replace("macos", "darwin")
    draft.settle("backend", backend)
    draft.settle("os", system)
    compiler = _host_compiler(draft, hermetic=backend != "rocm" and system == "linux")
    {"cuda": _cuda, "rocm": _rocm, "sycl": _sycl}.get(backend, lambda *_: None)(draft, compiler)
    if libraries := draft.text("ld-library-path"):
        draft.add(
            "ld-library-path",
            "Where shared libraries are.",
            f"--action_env=LD_LIBRARY_PATH={libraries}",
        )
    python = draft.python("python-bin-path")
    draft.add(
        "python-bin-path",
        "The Python to build with.",
        f"--action_env=PYTHON_BIN_PATH={python}",
        f"--python_path={python}",
    )
    _compiler_options(draft, compiler)
    tags = ",".join(
        f"-{tag}" for tag in ("no_oss", *["no_mac"] * (system == "darwin"), *_SKIPPED_TAGS[backend])
    )
    filters = (f"--build_tag_filters={tags}", f"--test_tag_filters={tags}")
    draft.add("backend", "Skip what this backend cannot build.", *filters)
    draft.add(
        "backend",
        "The tests that a source build runs.",
        "--test_env=LD_LIBRARY_PATH",
        "--test_size_filters=small,medium",
        *filters,
        on="test",
    )


def _host_compiler(draft: Draft, *, hermetic: bool) -> Compiler | None:
    """None stands for the clang that Bazel downloads."""
    if draft.text("host-compiler") == "gcc":
        gcc = compilers.local(draft, "gcc-path", "gcc")
        draft.add(
            "gcc-path", f"Compile with {gcc}.", f"--action_env=GCC_HOST_COMPILER_PATH={gcc.path}"
        )
        return gcc
    clang = (
        None
        if hermetic and not draft.text("clang-path")
        else compilers.local(draft, "clang-path", "clang")
    )
    if clang:
        draft.add(
            "clang-path",
            f"Compile with {clang}.",
            "--config=clang_local",
            f"--action_env=CLANG_COMPILER_PATH={clang.path}",
            *each("repo_env", [f"CC={clang.path}", f"BAZEL_COMPILER={clang.path}"]),
        )
    if linker := draft.path("lld-path") or (clang and draft.host.which("ld.lld")):
        draft.settle("lld-path", linker)
        draft.add("lld-path", "Link with lld.", f"--linkopt=--ld-path={linker}")
    return clang


def _needs_clang(draft: Draft, what: str) -> None:
    if draft.text("host-compiler") != "clang":
        raise Impossible(
            f"XLA cannot build {what} with gcc as the host compiler.", "pass --host_compiler=clang."
        )


def _cuda(draft: Draft, compiler: Compiler | None) -> None:
    with_clang = draft.text("cuda-compiler") == "clang"
    if with_clang:
        _needs_clang(draft, "CUDA code with clang")
    if compiler and compiler.family == "gcc":
        flags = ["--config=cuda"]
    elif compiler:
        config = "cuda_clang_local" if with_clang else "cuda_nvcc_clang_local"
        flags = [f"--config={config}", f"--action_env=CLANG_CUDA_COMPILER_PATH={compiler.path}"]
    else:
        flags = [f"--config={'cuda_clang' if with_clang else 'cuda_nvcc'}"]
    draft.add("backend", "Build for NVIDIA GPUs.", *flags)
    if not draft.value("nccl"):
        draft.add("nccl", "Leave NCCL out.", "--config=nonccl")
    hermetic_cuda.add(draft, detect=True, needed=True, clang=compiler if with_clang else None)


def _rocm(draft: Draft, compiler: Compiler | None) -> None:
    draft.add(
        "backend", f"Build for AMD GPUs, with {draft.text('rocm-compiler')}.", "--config=rocm"
    )
    if compiler and compiler.family == "clang":
        draft.add(
            "clang-path",
            "Not the config's own clang.",
            f"--action_env=CLANG_COMPILER_PATH={compiler.path}",
        )
    rocm.add(draft, path_as="repo_env", targets_as="repo_env")


def _sycl(draft: Draft, _compiler: Compiler | None) -> None:
    _needs_clang(draft, "SYCL")
    draft.add(
        "backend",
        f"Build for Intel GPUs, with {draft.text('sycl-compiler')}.",
        "--config=sycl",
        "--config=icpx_clang",
    )


def _compiler_options(draft: Draft, compiler: Compiler | None) -> None:
    flags = [flag.strip() for flag in draft.text("compiler-options").split(",") if flag.strip()]
    compilers.prove_flags(draft, "compiler-options", flags, compiler)
    if not compiler or compiler.family == "clang":
        major = compiler.version.major if compiler else compilers.HERMETIC_CLANG
        flags.append("-Wno-error=unused-command-line-argument")
        # upb defines a type inside offsetof, and clang 19 renamed the warning.
        flags += [f"-Wno-{'c23' if major >= 19 else 'gnu-offsetof'}-extensions"] * (major >= 16)
    draft.add("compiler-options", "Compiler flags.", *each("copt", flags))
    compilers.add_cpu(draft, compiler)


SCRIPT = Script("xla", "xla_configure.bazelrc", _OPTIONS, _write, "bazel build //xla/...")
