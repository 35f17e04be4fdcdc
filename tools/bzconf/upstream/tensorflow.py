"""TensorFlow's `configure.py`, which takes its input from variables."""

import os
import re

from bzconf.answers.option import tidy_program
from bzconf.base.errors import Impossible
from bzconf.engine.records import each
from bzconf.state.files import File
from bzconf.toolchain.compiler import Compiler
from bzconf.upstream import android, compilers, hermetic_cuda, rocm
from bzconf.upstream.script import CPU, Draft, Script, option

_OPTIONS = (
    option(
        "python-bin-path",
        "string",
        "The Python to build for.",
        "PYTHON_BIN_PATH",
        tidy=tidy_program,
        default_help="python3",
        question="Python",
    ),
    option(
        "python-lib-path",
        "path",
        "Its site-packages.",
        "PYTHON_LIB_PATH",
        default_help="asked of that Python",
    ),
    option(
        "rocm",
        "bool",
        "Build for AMD GPUs.",
        "TF_NEED_ROCM",
        default=False,
        question="Build with ROCm?",
    ),
    *rocm.OPTIONS,
    option("hip-platform", "string", "HIP's platform.", "HIP_PLATFORM"),
    option(
        "cuda",
        "bool",
        "Build for NVIDIA GPUs.",
        "TF_NEED_CUDA",
        default=False,
        question="Build with CUDA?",
    ),
    hermetic_cuda.CUDA_VERSION._replace(
        when="cuda", question="CUDA release (Enter for the project's own)"
    ),
    hermetic_cuda.CUDNN_VERSION,
    hermetic_cuda.ARCHS._replace(when="cuda"),
    *hermetic_cuda.LOCAL_PATHS,
    option(
        "cuda-clang",
        "bool",
        "Compile CUDA with clang, not nvcc.",
        "TF_CUDA_CLANG",
        default=True,
        when="cuda",
        question="Compile CUDA with clang?",
    ),
    option(
        "clang",
        "bool",
        "Without CUDA, compile with clang, not gcc.",
        "TF_NEED_CLANG",
        default=True,
        question="Compile with clang?",
    ),
    option(
        "clang-path",
        "string",
        "The clang for a build without CUDA.",
        "CLANG_COMPILER_PATH",
        tidy=tidy_program,
    ),
    option(
        "clang-cuda-path",
        "string",
        "The clang for CUDA.",
        "CLANG_CUDA_COMPILER_PATH",
        tidy=tidy_program,
    ),
    option(
        "gcc-path",
        "string",
        "The gcc, for nvcc or instead of clang.",
        "GCC_HOST_COMPILER_PATH",
        tidy=tidy_program,
    ),
    CPU,
    option(
        "opt-flags",
        "string",
        "Compiler flags for --config=opt.",
        "CC_OPT_FLAGS",
        separator=" ",
        default_help="-Wno-sign-compare",
        question="Flags for --config=opt",
    ),
    option("xla", "bool", "Build XLA.", "TF_ENABLE_XLA", default_help="the project's own"),
    option(
        "system-libs",
        "string",
        "Libraries to take from the system.",
        "TF_SYSTEM_LIBS",
        separator=",",
    ),
    option("prefix", "string", "Where system libraries are.", "PREFIX"),
    option(
        "protobuf-include-path",
        "string",
        "Where the system's .proto files are.",
        "PROTOBUF_INCLUDE_PATH",
    ),
    *android.OPTIONS,
)
_UNSUPPORTED_SWITCH = re.compile(
    r"TF_NEED_(?!(CUDA|ROCM|CLANG)$)\w+|TF_DOWNLOAD_CLANG|TF_CONFIGURE_IOS"
)
_REPLACED = {
    "TF_CUDA_PATHS": "LOCAL_CUDA_PATH",
    "CUDA_TOOLKIT_PATH": "LOCAL_CUDA_PATH",
    "CUDNN_INSTALL_PATH": "LOCAL_CUDNN_PATH",
    "NCCL_INSTALL_PATH": "LOCAL_NCCL_PATH",
}


def _write(draft: Draft) -> None:
    cuda, amd = draft.value("cuda"), draft.value("rocm")
    _refuse_unsupported(draft)
    if cuda and amd:
        raise Impossible(
            "TensorFlow builds with CUDA or with ROCm, not both.", "turn one off.", option="cuda"
        )
    _python(draft)
    if (xla := draft.value("xla")) is not None:
        draft.add("xla", "Whether XLA is built.", f"--define=with_xla_support={str(xla).lower()}")
    if amd:
        draft.add("rocm", "Build for AMD GPUs.", "--config=rocm")
        rocm.add(draft, path_as="action_env", targets_as="repo_env")
        if platform := draft.text("hip-platform"):
            draft.add("hip-platform", "HIP's platform.", f"--action_env=HIP_PLATFORM={platform}")
    if (cuda or amd) and (libraries := draft.env.get("LD_LIBRARY_PATH")):
        draft.add(
            "cuda" if cuda else "rocm",
            "Where GPU libraries are.",
            f"--action_env=LD_LIBRARY_PATH={libraries}",
        )
    compiler = _cuda(draft) if cuda else _host_compiler(draft)
    if compiler and compiler.family == "clang" and compiler.version.major in (16, 17):
        draft.add(
            "clang", "upb defines a type inside offsetof.", "--copt=-Wno-gnu-offsetof-extensions"
        )
    _optimisation(draft, compiler)
    _system_libraries(draft)
    android.add(draft)
    _tests(draft, gpu=bool(cuda or amd))


def _refuse_unsupported(draft: Draft) -> None:
    for name, value in draft.env.items():
        if _UNSUPPORTED_SWITCH.fullmatch(name) and value.strip().lower() not in (
            "",
            "0",
            "n",
            "no",
            "f",
            "false",
        ):
            fix = (
                "use TensorFlow's own script."
                if "IOS" in name
                else "unset it: current TensorFlow has no such build."
            )
            raise Impossible(f"{name}={value} is not supported.", fix)
        if (
            name in _REPLACED
            and value
            and draft.value("cuda")
            and not draft.env.get(_REPLACED[name])
        ):
            raise Impossible(
                f"{name} is not supported: TensorFlow's CUDA is hermetic.",
                f"unset it, or set {_REPLACED[name]} to use a local one.",
            )


def _python(draft: Draft) -> None:
    python = draft.python("python-bin-path")
    extra = list(filter(None, draft.env.get("PYTHONPATH", "").split(os.pathsep)))
    sites = draft.ask_python(python, "import site; print(*site.getsitepackages(), sep='\\n')")
    library = draft.path("python-lib-path") or min(filter(os.path.isdir, extra + sites), default="")
    draft.settle("python-lib-path", library)
    variables = [f"PYTHON_BIN_PATH={python}", f"PYTHON_LIB_PATH={library}"]
    variables += [f"PYTHONPATH={draft.env['PYTHONPATH']}"] if library in extra else []
    draft.add(
        "python-bin-path",
        "The Python to build for.",
        *each("action_env", variables),
        f"--python_path={python}",
    )
    quoted = re.sub(r'([$`"\\])', r"\\\1", python)
    draft.files["tools/python_bin_path.sh"] = File.of(f'export PYTHON_BIN_PATH="{quoted}"')


def _cuda(draft: Draft) -> Compiler:
    if draft.value("cuda-clang"):
        stated = draft.request.answers.stated
        name = (
            "clang-path"
            if stated("clang-path") and not stated("clang-cuda-path")
            else "clang-cuda-path"
        )
        compiler = compilers.local(draft, name, "clang")
        flags = ("--config=cuda_clang", f"--action_env=CLANG_CUDA_COMPILER_PATH={compiler.path}")
    else:
        compiler = compilers.local(draft, "gcc-path", "gcc")
        flags = ("--config=cuda", f"--action_env=GCC_HOST_COMPILER_PATH={compiler.path}")
    draft.add("cuda", f"Build for NVIDIA GPUs, with {compiler}.", *flags)
    hermetic_cuda.add(draft, detect=True, clang=compiler if compiler.family == "clang" else None)
    return compiler


def _host_compiler(draft: Draft) -> Compiler | None:
    if draft.machine.os != "linux":
        return None
    if not draft.value("clang"):
        compiler = compilers.local(draft, "gcc-path", "gcc")
        if draft.request.answers.stated("gcc-path"):
            draft.add("gcc-path", f"Compile with {compiler}.", f"--repo_env=CC={compiler.path}")
        return compiler
    try:
        compiler = compilers.local(draft, "clang-path", "clang")
    except Impossible as refusal:
        refusal.fix = f"set TF_NEED_CLANG=0 to use gcc, or {refusal.fix}"
        refusal.option = "clang"
        raise
    draft.add(
        "clang-path",
        f"Compile with {compiler}.",
        f"--action_env=CLANG_COMPILER_PATH={compiler.path}",
        *each("repo_env", [f"CC={compiler.path}", f"BAZEL_COMPILER={compiler.path}"]),
    )
    return compiler


def _optimisation(draft: Draft, compiler: Compiler | None) -> None:
    power = draft.machine.cpu.family == "ppc64le"
    flags = (draft.text("opt-flags") or ("-mcpu=native" if power else "-Wno-sign-compare")).split()
    draft.settle("opt-flags", " ".join(flags))
    compilers.prove_flags(draft, "opt-flags", flags, compiler)
    draft.add(
        "opt-flags",
        "Optimisation flags.",
        *each("copt", flags),
        *each("host_copt", flags),
        on="build:opt",
    )
    compilers.add_cpu(draft, compiler)
    if power and compiler and compiler.family == "gcc":
        draft.add("gcc-path", "POWER builds link with gold.", "--linkopt=-fuse-ld=gold")
        if compiler.version.major >= 10:
            draft.add(
                "gcc-path",
                "Use POWER10's matrix unit where there is one.",
                "--copt=-DEIGEN_ALTIVEC_ENABLE_MMA_DYNAMIC_DISPATCH=1",
            )


def _system_libraries(draft: Draft) -> None:
    names = set(draft.text("system-libs").replace(",", " ").split())
    names |= {"boringssl"} if draft.machine.cpu.family == "s390x" else set()
    if names:
        draft.add(
            "system-libs",
            "Taken from the system.",
            f"--action_env=TF_SYSTEM_LIBS={','.join(sorted(names))}",
        )
    for name in ("prefix", "protobuf-include-path"):
        if value := draft.text(name):
            draft.add(
                name, "For system libraries.", f"--define={name.upper().replace('-', '_')}={value}"
            )


def _tests(draft: Draft, *, gpu: bool) -> None:
    tags = ["benchmark-test", "no_oss", "oss_excluded"]
    if draft.machine.os == "macos":
        tags += ["gpu", "nomac", "no_mac", "mac_excluded"]
    else:
        tags += ["no_gpu" if gpu else "gpu"]
    flags = ["--test_size_filters=small,medium", *["--test_env=LD_LIBRARY_PATH"] * gpu]
    draft.add("tests", "The tests that a source build runs.", *flags, on="test")
    for api, more in (("v1", []), ("v2", ["v1only"])):
        built, tested = (
            ",".join(f"-{tag}" for tag in (*tags, *only, *more)) for only in ([], ["oss_serial"])
        )
        filters = (f"--test_tag_filters={tested}", f"--build_tag_filters={built}")
        draft.add("tests", "Skip what cannot run here.", *filters, on=f"test:{api}")


SCRIPT = Script(
    "tensorflow",
    ".tf_configure.bazelrc",
    _OPTIONS,
    _write,
    "bazel build //tensorflow/tools/pip_package:wheel",
)
