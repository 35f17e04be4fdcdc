"""JAX's `build/build.py build --configure_only`."""

import os
import re
from pathlib import Path

from bzconf.base.errors import Impossible, Malformed, suggest
from bzconf.engine.records import each
from bzconf.toolchain.compiler import Compiler
from bzconf.upstream import compilers, hermetic_cuda, rocm
from bzconf.upstream.script import CPU, Draft, Script, option
from bzconf.workspace.rc import effective, reader

_PLATFORMS = ("cuda", "rocm", "oneapi")
_WHEELS = (
    *("jax", "jaxlib", "jax_editable", "jaxlib_editable", "jax_source_package", "mosaic-gpu-cuda"),
    *(
        f"{jax}{platform}-{part}"
        for jax in ("jax-", "")
        for platform in _PLATFORMS
        for part in ("plugin", "pjrt")
    ),
    *(f"jax-cuda-{part}_editable" for part in ("plugin", "pjrt")),
)
_RC_FILE = ".jax_configure.bazelrc"
_ROCM_RC = "build/rocm/rocm.bazelrc"
_AMD_TARGETS = "gfx900,gfx906,gfx908,gfx90a,gfx940,gfx941,gfx942,gfx1030,gfx1100,gfx1200,gfx1201"


def _tidy_wheels(text: str, _: Path) -> str:
    wheels = text.replace(",", " ").split()
    for wheel in wheels:
        if wheel not in _WHEELS:
            raise Malformed(f"{wheel[:40]!r} is not one of JAX's wheels.", suggest(wheel, _WHEELS))
    return ",".join(wheels)


def _tidy_python(text: str, _: Path) -> str:
    if not re.fullmatch(r"3\.\d+(\.\w+)?(-\w+)*", text):
        raise Malformed(f"{text[:40]!r} is not a Python version.", "write it like 3.12 or 3.13-ft.")
    return text


_OPTIONS = (
    option(
        "wheels",
        "string",
        "The wheels to build, with commas between.",
        tidy=_tidy_wheels,
        separator=",",
        default="jaxlib",
    ),
    option(
        "python-version",
        "string",
        "The hermetic Python.",
        tidy=_tidy_python,
        default_help="that of python3",
    ),
    compilers.CLANG_PATH,
    option(
        "target-cpu-features",
        "choice",
        "release is AVX on x86-64.",
        choices=("release", "native", "default"),
        default="release",
    ),
    CPU,
    option(
        "target-cpu",
        "choice",
        "Bazel's --cpu.",
        choices=("darwin_arm64", "darwin_x86_64", "ppc", "aarch64"),
    ),
    option("disable-mkl-dnn", "bool", "Leave oneDNN out.", default=False),
    option("disable-nccl", "bool", "Leave NCCL out.", default=False),
    option("local-xla-path", "path", "A checkout of XLA to use.", "JAXCI_XLA_GIT_DIR"),
    option(
        "cuda-major-version",
        "choice",
        "The CUDA series, if no release is given.",
        choices=("12", "13"),
        default="12",
    ),
    hermetic_cuda.CUDA_VERSION,
    hermetic_cuda.CUDNN_VERSION,
    hermetic_cuda.NCCL_VERSION,
    hermetic_cuda.ARCHS._replace(default_help="the project's own", question=""),
    *hermetic_cuda.LOCAL_PATHS,
    option("build-cuda-with-clang", "bool", "Compile CUDA with clang, not nvcc.", default=False),
    *rocm.OPTIONS,
    option("oneapi-version", "string", "The oneAPI release.", default="2025.1"),
    option("oneapi-intelgpu-targets", "string", "The Intel GPUs to build for."),
    option("bazel-startup-options", "words", "Each --bazelrc=FILE among them is imported."),
    option("bazel-options", "words", "More Bazel options, written last."),
)


def _write(draft: Draft) -> None:
    platforms = [name for name in _PLATFORMS if name in draft.text("wheels")]
    if len(platforms) > 1:
        raise Impossible(
            f"JAX cannot build {' and '.join(platforms)} wheels together.",
            "configure for one at a time.",
        )
    _rc_files(draft, is_rocm="rocm" in platforms)
    _python(draft)
    draft.add("wheels", "Show each command that fails.", "--verbose_failures=true")
    if xla := draft.path("local-xla-path"):
        draft.add(
            "local-xla-path",
            "Use this XLA.",
            f"--override_repository=xla={xla}",
            f"--override_module=xla={xla}",
        )
    if target := draft.text("target-cpu"):
        draft.add("target-cpu", "The platform to build for.", f"--cpu={target}")
    if draft.value("disable-nccl"):
        draft.add("disable-nccl", "Leave NCCL out.", "--config=nonccl")
    clang = _clang(draft, cuda="cuda" in platforms)
    if not draft.value("disable-mkl-dnn"):
        arm = target == "aarch64" or (
            not target and (draft.machine.cpu.family, draft.machine.os) == ("aarch64", "linux")
        )
        draft.add(
            "disable-mkl-dnn",
            "Build with oneDNN.",
            f"--config=mkl_{'aarch64_threadpool' if arm else 'open_source_only'}",
        )
    _cpu(draft, clang)
    for platform in platforms:
        {"cuda": _cuda, "rocm": _rocm, "oneapi": _oneapi}[platform](draft, clang)
    _bazel_options(draft, clang)


def _rc_files(draft: Draft, *, is_rocm: bool) -> None:
    """The original passes these to its own call of Bazel. An import serves every call."""
    draft.value("bazel-startup-options")
    for word in draft.request.answers.words("bazel-startup-options"):
        name, _, path = word.partition("=")
        if name == "--bazelrc" and path:
            draft.import_rc("bazel-startup-options", "More of the project's options.", path)
        else:
            draft.warnings.append(f"{word} has no effect on {_RC_FILE}, here or in the original.")
    if is_rocm and not draft.defines_config("rocm"):
        draft.import_rc("wheels", "JAX defines the rocm config there.", _ROCM_RC)


def _python(draft: Draft) -> None:
    code = "import sys; print(*sys.version_info[:2], sep='.')"
    version = draft.text("python-version") or "".join(draft.ask_python(draft.python(), code)[-1:])
    draft.settle("python-version", version)
    flags = [f"--repo_env=HERMETIC_PYTHON_VERSION={version}"]
    flags += ["--@rules_python//python/config_settings:py_freethreaded=yes"] * version.endswith(
        "-ft"
    )
    draft.add("python-version", "The Python for Bazel to download.", *flags)


def _clang(draft: Draft, *, cuda: bool) -> Compiler | None:
    """None stands for the clang that Bazel downloads."""
    linux = draft.machine.os == "linux"
    hermetic = (
        linux and draft.machine.cpu.family in ("x86_64", "aarch64") and not draft.text("clang-path")
    )
    clang = None if hermetic else compilers.local(draft, "clang-path", "clang")
    if clang:
        folder, name = os.path.split(clang.path)
        siblings = (
            os.path.join(folder, cxx) for cxx in (name.replace("clang", "clang++"), "clang++")
        )
        if not (cxx := next(filter(os.path.exists, siblings), None)):
            raise Impossible(
                f"{clang} has no clang++ beside it.", "install one there.", option="clang-path"
            )
        draft.add(
            "clang-path",
            f"Compile with {clang}.",
            f"--config={'cuda_clang_local' if cuda and linux else 'clang_local'}",
            f"--action_env=CLANG_COMPILER_PATH={clang.path}",
            *each("repo_env", [f"CC={clang.path}", f"CXX={cxx}", f"BAZEL_COMPILER={clang.path}"]),
            *["--config=clang"] * (clang.version.major >= 16),
        )
    if (clang.version.major if clang else compilers.HERMETIC_CLANG) < 19:
        draft.add(
            "clang-path",
            "XNNPACK needs clang 19 for this.",
            "--define=xnn_enable_avxvnniint8=false",
        )
    return clang


def _cpu(draft: Draft, clang: Compiler | None) -> None:
    answers = draft.request.answers
    if answers.stated("cpu") and answers["cpu"].origin <= answers["target-cpu-features"].origin:
        compilers.add_cpu(draft, clang)
    elif draft.text("target-cpu-features") == "native":
        draft.add("target-cpu-features", "Use all that this CPU has.", "--config=native_arch_posix")
    elif draft.text("target-cpu-features") == "release" and draft.machine.cpu.family == "x86_64":
        draft.add("target-cpu-features", "Releases need AVX.", "--config=avx_posix")


def _cuda(draft: Draft, clang: Compiler | None) -> None:
    major = draft.text("cuda-version").partition(".")[0] or draft.text("cuda-major-version")
    flags = [f"--config=cuda{major}"]
    flags += [f"--action_env=CLANG_CUDA_COMPILER_PATH={clang.path}"] if clang else []
    flags += [
        f"--config=build_cuda_with_{'clang' if draft.value('build-cuda-with-clang') else 'nvcc'}"
    ]
    draft.add("wheels", "Build for NVIDIA GPUs.", *flags)
    compiles_cuda = clang if draft.value("build-cuda-with-clang") else None
    hermetic_cuda.add(draft, detect=False, series=major, clang=compiles_cuda)


def _rocm(draft: Draft, clang: Compiler | None) -> None:
    flags = [f"--action_env=CLANG_COMPILER_PATH={clang.path}"] if clang else []
    draft.add("wheels", "Build for AMD GPUs.", "--config=rocm", *flags)
    rocm.add(draft, path_as="action_env", targets_as="action_env", fallback=_AMD_TARGETS)


def _oneapi(draft: Draft, _clang: Compiler | None) -> None:
    flags = [f"--repo_env=ONEAPI_VERSION={draft.text('oneapi-version')}"]
    if targets := draft.text("oneapi-intelgpu-targets"):
        flags.append(f"--action_env=TF_ONEAPI_INTELGPU_TARGETS={targets}")
    draft.add("wheels", "Build for Intel GPUs.", "--config=oneapi", *flags)


def _bazel_options(draft: Draft, clang: Compiler | None) -> None:
    """Each is rc-file text, as in the original: it may hold quotes, or several flags."""
    draft.value("bazel-options")
    texts = draft.request.answers.words("bazel-options")
    lines = [line for text in texts for line in reader.parse(f"build {text}", "")]
    given = effective.flags_in(lines)
    flags = [word for flag in given for word in flag.words]
    if any("HERMETIC_PYTHON_VERSION=" in flag for flag in flags):
        raise Malformed("--bazel_options sets HERMETIC_PYTHON_VERSION.", "use --python_version.")
    if not draft.text("target-cpu"):
        copts = [flag.value for flag in given if flag.name == "copt"]
        compilers.prove_flags(draft, "bazel-options", copts, clang)
    draft.add("bazel-options", "More options, which override those above.", *flags)


SCRIPT = Script(
    "jax",
    _RC_FILE,
    _OPTIONS,
    _write,
    "bazel build //jaxlib/tools:jaxlib_wheel",
    inert={
        **dict.fromkeys(
            ("--editable", "--verbose", "--detailed_timestamped_log", "--use_new_wheel_build_rule"),
            False,
        ),
        **dict.fromkeys(
            (
                "--output_path",
                "--bazel_path",
                "--rocm_version",
                "--use_clang",
            ),
            True,
        ),
    },
    refused={"--gcc_path": "drop it: JAX builds only with clang."},
)
