"""Programs from conda-forge, PyPI, npm and Debian."""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path

from devenv.cache import ROOT, once, run

REQUIREMENTS = Path(__file__).parents[1] / "requirements.txt"
NEWEST_PYTHON = "3.15"
CONDA = {
    "actionlint": ["actionlint=1.7", "shellcheck"],
    "binutils-2.34": ["binutils_impl_linux-64=2.34"],
    "buildifier": ["buildifier=8"],
    "nodejs": ["nodejs=22"],
    "gcc-14": ["gxx_linux-64=14", "sysroot_linux-64=2.28"],
    "cuda-12.4": ["cuda-version=12.4", "cuda-nvcc", "libcurand-dev"],
    "cuda-12.9": ["cuda-version=12.9", "cuda-nvcc", "libcurand-dev"],
    "cuda-12.9-full": [
        *("cuda-version=12.9", "cuda-nvcc", "cuda-cccl", "cuda-cupti-dev", "cuda-driver-dev"),
        *("cuda-nvrtc-dev", "cuda-nvtx-dev", "libcublas-dev", "libcufft-dev", "libcurand-dev"),
        *("libcusolver-dev", "libcusparse-dev", "libnvjitlink-dev"),
    ],
    "cuobjdump": ["cuda-version=13.0", "cuda-cuobjdump"],
    "rocm-6.3": ["hip-runtime-amd=6.3", "rocm-device-libs=6.4"],
    "cuda-libraries": ["cuda-version=12.9", "cudnn=9", "nccl"],
    "python-free-threaded": ["python-freethreading=3.13", "nanobind=2"],
    "survey-sample": ["glog", "tbb-devel", "zlib"],
    "twine": ["twine"],
    "uv": ["uv"],
}
CUDA_WHEELS = [
    f"nvidia-{name}==13.0.*"
    for name in ("cuda-nvcc", "cuda-crt", "nvvm", "cuda-runtime", "cuda-cccl")
]
_PIP_INSTALL = (sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target")
DEBIAN = [
    "autoconf",
    "busybox",
    "ccache",
    "clang-14",
    "clang-19",
    "clang-tools-19",
    "clangd-19",
    "cmake",
    "g++",
    "g++-11",
    "g++-aarch64-linux-gnu",
    "g++-riscv64-linux-gnu",
    "git",
    "hipcc",
    "libclang-rt-19-dev",
    "libblas-dev",
    "libevent-dev",
    "libexpat1-dev",
    "liblapack-dev",
    "libmpich-dev",
    "libomp-19-dev",
    "libopenblas-dev",
    "libopenmpi-dev",
    "libspdlog-dev",
    "lld-19",
    "make",
    "mpich",
    "nginx-light",
    "ninja-build",
    "openmpi-bin",
    "pkg-config",
    "python3-dev",
    "qemu-user",
    "wine",
    "wine64",
    "zlib1g-dev",
]


def conda(
    name: str, specs: list[str] | None = None, *, platform: str = "", without: tuple[str, ...] = ()
) -> Path:
    """A conda prefix with `specs`, which default to the entry of that name above.

    `platform` is another system's, such as win-64. `without` names dependencies of the first spec
    that are to be left out.
    """
    wanted = specs or CONDA[name]

    async def create(prefix: Path) -> None:
        import rattler

        gateway = rattler.Gateway(cache_dir=ROOT / "downloads")
        system = rattler.Platform(platform) if platform else rattler.Platform.current()
        platforms = [system, rattler.Platform("noarch")]
        records, to_solve = [], wanted
        if without:
            found = await gateway.query(["conda-forge"], platforms, wanted[:1], recursive=False)
            records = [max(record for group in found for record in group)]
            needs = [need for need in records[0].depends if need.split()[0] not in without]
            to_solve = [*needs, *wanted[1:]]
        records += await rattler.solve(
            ["conda-forge"],
            to_solve,
            gateway=gateway,
            platforms=platforms,
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records, prefix, cache_dir=ROOT / "downloads", platform=system, show_progress=False
        )

    return once(name, wanted, lambda prefix: asyncio.run(create(prefix)))


def wheels(name: str, specs: list[str]) -> Path:
    """A folder that holds `specs` as site-packages would."""

    def install(folder: Path) -> None:
        run(*_PIP_INSTALL, folder, *specs)

    return once(name, specs, install)


def meson() -> Path:
    return wheels("meson", ["meson==1.*"])


def python_with_jax() -> Path:
    """A virtual environment with the smallest of the frameworks, and the binding libraries."""
    specs = ["jax==0.6.2", "jaxlib==0.6.2", "nanobind==2.*", "numpy==2.2.6", "pybind11==3.*"]

    def create(folder: Path) -> None:
        run(sys.executable, "-m", "venv", folder)
        run(folder / "bin/python", "-I", "-m", "pip", "install", "--quiet", *specs)

    return once("python-jax", [sys.version, *specs], create)


def unpacked_libraries() -> Path:
    """zlib, and a BLAS with 64-bit integers, as `dpkg -x` lays them out."""
    return unpacked("unpacked-libraries", ["libblas64-3", "zlib1g", "zlib1g-dev"])


def unpacked_jpeg() -> Path:
    """A library that keeps one of its headers in the folder of a CPU family."""
    return unpacked("unpacked-jpeg", ["libjpeg62-turbo", "libjpeg62-turbo-dev"])


def intel_mpi() -> Path:
    """A prefix with Intel's wheels."""
    specs = ["impi-devel==2021.15.*", "impi-rt==2021.15.*"]

    def install(folder: Path) -> None:
        pip = (sys.executable, "-m", "pip", "install", "--quiet", "--no-deps")
        run(*pip, "--ignore-installed", "--prefix", folder, *specs)

    return once("intel-mpi", specs, install)


def cuda_wheels() -> Path:
    """The root of CUDA 13.0 as NVIDIA's wheels lay it out."""
    return wheels("cuda-13.0", CUDA_WHEELS) / "nvidia/cu13"


def cuda_wheels_in_full() -> Path:
    """That toolkit with all of its libraries, and with AArch64's runtime as a second target."""
    alike = ("cublas", "cuda-cupti", "cuda-nvrtc", "nvjitlink", "nvtx")
    specs = [*CUDA_WHEELS, *(f"nvidia-{name}==13.0.*" for name in alike)]
    specs += ["nvidia-cufft==12.0.*", "nvidia-curand==10.4.0.*"]
    specs += ["nvidia-cusolver==12.0.*", "nvidia-cusparse==12.6.*"]

    def install(folder: Path) -> None:
        run(*_PIP_INSTALL, folder, *specs)
        arm = ["--platform=manylinux2014_aarch64", "nvidia-cuda-runtime==13.0.*"]
        run(*_PIP_INSTALL, folder / "arm", *arm)
        (folder / "nvidia/cu13/targets").mkdir()
        (folder / "arm/nvidia/cu13").rename(folder / "nvidia/cu13/targets/sbsa-linux")

    return once("cuda-13.0-full", [*specs, "sbsa"], install) / "nvidia/cu13"


def cuda_system_layout() -> Path:
    """CUDA 13.0 with cuRAND, arranged as NVIDIA's installer arranges /usr/local/cuda."""
    specs = [*CUDA_WHEELS, "nvidia-curand==10.4.0.*"]

    def arrange(root: Path) -> None:
        shutil.copytree(
            wheels("cuda-13.0-curand", specs) / "nvidia/cu13", root, copy_function=os.link
        )
        (target := root / "targets/x86_64-linux").mkdir(parents=True)
        for name, link in (("include", "include"), ("lib", "lib64")):
            (root / name).rename(target / name)
            (root / link).symlink_to(f"targets/x86_64-linux/{name}")
        (target / "lib/libcudart.so").symlink_to("libcudart.so.13")

    return once("cuda-13.0-system", specs, arrange)


def numpy_wheel() -> Path:
    """A real wheel that chooses its kernels at run time."""
    pip = (sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:")

    def download(folder: Path) -> None:
        run(*pip, "--dest", folder, "numpy==2.2.6")

    return next(once("numpy", "2.2.6", download).glob("*.whl"))


def uv_pip(verb: str, platform: str, python: str) -> list[str]:
    """The start of a command that takes wheels alone, for another platform and Python."""
    target = [f"--python-platform={platform}", f"--python-version={python}", "--only-binary=:all:"]
    return [str(conda("uv") / "bin/uv"), "pip", verb, f"--python={sys.executable}", *target]


def requirements_for(platform: str) -> Path:
    """bzconf's own libraries, as site-packages would hold them for Python 3.12 on `platform`."""

    def install(folder: Path) -> None:
        run(*uv_pip("install", platform, "3.12"), "--target", folder, "-r", REQUIREMENTS)

    return once(f"requirements-{platform}", REQUIREMENTS.read_text(), install)


def arm_python() -> Path:
    return conda("aarch64-python", ["python=3.12"], platform="linux-aarch64")


def windows_zig() -> Path:
    """Zig's own wheel for Windows. No registry here has another Windows build of clang and lld."""
    pip = (sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:")

    def download(folder: Path) -> None:
        run(*pip, "--platform=win_amd64", "--dest", folder, "ziglang==0.14.1")

    return next(once("windows-zig", "0.14.1", download).glob("*.whl"))


def bazelisk() -> Path:
    """Bazelisk as its makers build it, which is how most people start Bazel."""
    spec = "@bazel/bazelisk@1.28.1"

    def install(folder: Path) -> None:
        tools = conda("nodejs") / "bin"
        run(tools / "node", tools / "npm", "install", "--ignore-scripts", "--prefix", folder, spec)

    return once("bazelisk", spec, install) / "node_modules/@bazel/bazelisk/bazelisk-linux_amd64"


def debian(names: list[str]) -> None:
    """Install those of `names` that the system lacks."""
    if not shutil.which("apt-get"):
        print(f"There is no apt here; install these yourself: {' '.join(names)}", file=sys.stderr)
        return
    query = ["dpkg-query", "--show", "--showformat=${Package} ${db:Status-Status}\n", *names]
    known = subprocess.run(query, capture_output=True, text=True, check=False).stdout.splitlines()
    missing = [name for name in names if f"{name} installed" not in known]
    if missing:
        print(f"Installing {' '.join(missing)}", file=sys.stderr)
        apt = [*(["sudo"] if os.geteuid() else []), "apt-get", "-qq"]
        run(*apt, "update")
        run(*apt, "install", "--yes", "--no-install-recommends", *missing)


def debian_sources(names: list[str]) -> Path:
    """A folder with upstream's own source of each of these packages of Debian 12's."""

    def unpack(folder: Path) -> None:
        (state := folder / "apt").joinpath("lists/partial").mkdir(parents=True)
        mirror = min(run("apt-get", "indextargets", "--format", "$(REPO_URI)").split(), key=len)
        (state / "sources.list").write_text(f"deb-src {mirror} bookworm main\n")
        apt = ["apt-get", "-qq", f"-oDir::State::Lists={state}/lists", f"-oDir::Cache={state}"]
        apt += [
            f"-oDir::Etc::SourceList={state}/sources.list",
            f"-oDir::Etc::SourceParts={state}/none",
        ]
        run(*apt, "update")
        run(*apt, "source", "--download-only", *names, cwd=state)
        for name in names:
            (folder / name).mkdir()
            archive = min(state.glob(f"{name}_*.orig.tar.*"))  # Its signature sorts after it.
            run("tar", "-xf", archive, "-C", folder / name, "--strip-components=1")
        shutil.rmtree(state)

    return once("debian-sources", names, unpack)


def rocm_6() -> Path:
    """ROCm 6 in AMD's layout. No one source has a whole one that starts on this system's libc.

    The runtime and the device libraries are conda-forge's, the headers are from Debian's unstable
    suite, and the compiler is clang 19, on which ROCm 6.4's own is based.
    """
    headers = unpacked("hip-headers", ["libamdhip64-dev"], suite="sid", alone=True)
    parts = {
        "include": headers / "usr/include",
        "lib": conda("rocm-6.3") / "lib",
        "llvm": Path("/usr/lib/llvm-19"),
    }

    def arrange(root: Path) -> None:
        root.mkdir()
        for name, target in parts.items():
            (root / name).symlink_to(target)

    return once("rocm-6", parts, arrange)


def unpacked(name: str, names: list[str], suite: str | None = None, *, alone: bool = False) -> Path:
    """Debian packages unpacked into a folder, without installing them or being root.

    Those of another `suite` come with all that they depend on, down to its own libc, unless
    they are wanted `alone`.
    """

    def unpack(folder: Path) -> None:
        state = folder / "apt"
        (state / "lists/partial").mkdir(parents=True)
        (archives := state / "archives").joinpath("partial").mkdir(parents=True)
        options = {
            "Dir::State::Lists": state / "lists",
            "Dir::Cache": state,
            "Dir::Cache::Archives": archives,
        }
        if suite:
            mirror = min(run("apt-get", "indextargets", "--format", "$(REPO_URI)").split(), key=len)
            (state / "sources.list").write_text(f"deb {mirror} {suite} main\n")
            (state / "status").touch()
            options |= {
                "Dir::Etc::SourceList": state / "sources.list",
                "Dir::Etc::SourceParts": state / "none",
            }
            options |= {"Dir::State::Status": state / "status"}
        apt = ["apt-get", "-qq", *(f"-o{key}={value}" for key, value in options.items())]
        run(*apt, "update")
        verb = ["download"]
        if suite and not alone:
            verb = ["install", "--download-only", "--no-install-recommends"]
        run(*apt, *verb, *names, cwd=archives)
        for archive in archives.glob("*.deb"):
            run("dpkg", "--extract", archive, folder)
        shutil.rmtree(state)

    return once(name, names, unpack)
