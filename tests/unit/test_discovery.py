"""Compilers, toolkits and libraries in the places where systems keep them."""

import os
import shutil

import pytest

from bzconf.features.cuda import libraries, toolkits
from bzconf.machine.host import Host
from bzconf.toolchain.finder import CompilerFinder


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def host(ws, **env):
    """Sees `ws.bin` as PATH and `ws.home` as the file system's root."""
    return Host({"PATH": str(ws.bin), **env}, root=ws.home)


def copy_of_toolkit(source, root):
    """A toolkit whose nvcc is a file of its own, and all else a link."""
    shutil.copytree(source, root, copy_function=os.symlink)
    (root / "bin/nvcc").unlink()
    shutil.copy(source / "bin/nvcc", root / "bin")
    return root


def test_compilers_are_found_on_path_in_conda_and_in_distribution_folders(ws, gcc_14):
    link(ws.bin / "gcc-11", "/usr/bin/gcc-11")
    link(ws.bin / "gcc-ar-11", "/usr/bin/gcc-ar-11")
    link(ws.bin / "gcc", "/usr/bin/ccache")
    link(ws.home / "usr/lib/llvm-14", "/usr/lib/llvm-14")
    link(ws.home / "opt/rh/gcc-toolset-12/root/usr/bin/gcc", "/usr/bin/gcc-12")
    everything = CompilerFinder(host(ws, CONDA_PREFIX=str(gcc_14.parents[1]))).everything()
    found = [(compiler.family, compiler.version.major) for compiler in everything]
    assert found == [("gcc", 11), ("gcc", 14), ("clang", 14), ("gcc", 12)]


@pytest.mark.parametrize(
    "stated",
    ["cc", "g++", "c++", "ccache gcc", "/usr/bin/ccache /usr/bin/g++", "/usr/lib/ccache/cc"],
)
@pytest.mark.quick
def test_other_names_lead_to_the_real_c_driver(ws, stated):
    found = CompilerFinder(host(ws, PATH="/usr/lib/ccache:/usr/bin")).named(stated)
    assert found.path == "/usr/bin/gcc"


def test_toolkits_are_found_in_every_layout(ws, cuda_12_4, cuda_12_9, cuda_13):
    link(ws.bin / "gcc", "/usr/bin/gcc")
    ws.script("nvcc", f'exec {cuda_12_4}/bin/nvcc "$@"')
    link(ws.home / "venv/lib/python3.12/site-packages/nvidia/cu13", cuda_13)
    copy_of_toolkit(cuda_13, ws.home / "usr/local/cuda-13.0")
    link(ws.home / "usr/local/cuda", "cuda-13.0")
    copy_of_toolkit(cuda_13, ws.home / "opt/nvidia/hpc_sdk/Linux_x86_64/25.9/cuda/13.0")
    debian = copy_of_toolkit(cuda_13, ws.home / "usr/lib/nvidia-cuda-toolkit")
    (debian / "include").rename(ws.home / "usr/include")
    (debian / "lib").rename(ws.home / "usr/lib/x86_64-linux-gnu")
    machine = host(ws, CONDA_PREFIX=str(cuda_12_9), VIRTUAL_ENV=str(ws.home / "venv"))
    found = toolkits.everything(machine)
    assert [(t.layout, str(t.version), t.newest_gcc, t.newest_clang) for t in found] == [
        ("conda", "12.4", 13, 17),
        ("conda", "12.9", 14, 19),
        *((layout, "13.0", 15, 20) for layout in ("standard", "hpc-sdk", "debian", "wheel")),
    ]
    for spelling in (cuda_12_9 / "bin/nvcc", cuda_12_9 / "bin", cuda_12_9 / "targets/x86_64-linux"):
        assert toolkits.at(machine, str(spelling)) == found[1]


def test_a_toolkit_of_next_year_is_taken_at_its_word(ws, cuda_13):
    root = copy_of_toolkit(cuda_13, ws.home / "cuda")
    ws.script(
        root / "bin/nvcc",
        'case $1 in --version) echo "release 14.1, V14.1.5";; --list-gpu-code) echo sm_140 sm_90;; '
        "--help) echo \"'sm_140f','sm_50'\";; esac",
    )
    limits = root / "include/crt/host_config.h"
    text = limits.read_text().replace("__GNUC__ > 15", "__GNUC__ > 17")
    limits.unlink()
    limits.write_text(text)
    toolkit = toolkits.at(host(ws), str(root))
    assert (toolkit.version, toolkit.newest_gcc) == ((14, 1), 17)
    assert list(map(str, toolkit.archs)) == ["90", "140", "140f"]


@pytest.mark.quick
def test_tensorrt_is_found_on_the_system_with_its_version(ws):
    ws.write(
        {
            "usr/include/x86_64-linux-gnu/NvInfer.h": "",
            "usr/include/x86_64-linux-gnu/NvInferVersion.h": "#define TRT_MAJOR_ENTERPRISE 10\n"
            "#define TRT_MINOR_ENTERPRISE 13\n#define NV_TENSORRT_MAJOR TRT_MAJOR_ENTERPRISE\n",
            "usr/lib/x86_64-linux-gnu/libnvinfer.so.10": "",
        }
    )
    found = next(libraries.search(Host({}, root=ws.root), "tensorrt", None))
    assert (found.title, found.version, len(found.links)) == ("TensorRT", (10, 13), 2)
