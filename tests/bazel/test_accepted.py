"""What a person accepted with Enter holds in any other shell."""

import pexpect
import pytest

import installs
from devenv import packages
from devenv.workspace import BZCONF
from machines import nvidia_smi
from sampling import beyond_ci

VERSIONS = """#include <cstdio>
#include <cuda_runtime.h>
#include <mine.h>
int main() { std::printf("%d %d %d", __GNUC__, CUDART_VERSION, mine()); }
"""
# As conda's, which has a folder of its own built in.
OWN_PKG_CONFIG = """[ "$1" = --variable=pc_path ] && exec echo FOLDER
PKG_CONFIG_PATH=FOLDER exec /usr/bin/pkg-config "$@"
"""


def accept_all(ws, *arguments, **env):
    """Presses Enter at each question, and at the review."""
    argv = [*BZCONF[1:], *arguments]
    child = pexpect.spawn(BZCONF[0], argv, cwd=ws.root, env=ws.env | env, timeout=120)
    while child.expect_exact(["]: ", pexpect.EOF]) == 0:
        child.sendline("")
    child.close()
    assert child.exitstatus == 0, child.before


def folder_with(ws, folder, **scripts):
    """A PATH on which these scripts come first."""
    for name, body in scripts.items():
        ws.script(f"{folder}/{name.replace('_', '-')}", body)
    return f"{ws.bin / folder}:{ws.env['PATH']}"


@pytest.mark.parametrize("flavour", ["7", beyond_ci("8")])
def test_the_toolkit_the_compiler_and_a_library_are_built_with_from_another_shell(
    with_bazel, cuda_12_9, cuda_13, flavour
):
    ws = with_bazel(flavour)
    nvidia_smi(ws, "8.6")
    ws.write({"bzconf.yaml": "uses: [cuda]\ndefaults: {offer: [none]}\ndependencies: [mine]\n"})
    installs.programs(ws, app=("mine //third_party/bzconf/cc:cudart", VERSIONS))
    first, second = (installs.described(ws.home / f"v{n}", "mine", value=n) for n in (1, 2))
    accept_all(ws, CUDA_HOME=str(cuda_12_9), CC="gcc-11", CMAKE_PREFIX_PATH=str(first))
    ws.env["PATH"] += f":{cuda_13}/bin"
    assert ws.bzconf("--jobs", "2").stderr == ""
    assert ws.bazel("run", "//:app").stdout.endswith("11 12090 1")
    ws.env |= {"CUDA_HOME": str(cuda_13), "CC": "gcc", "CMAKE_PREFIX_PATH": str(second)}
    assert "not this shell's CC, CMAKE_PREFIX_PATH, CUDA_HOME" in ws.bzconf("--jobs=1").stderr
    assert ws.bzconf("run", "//:app").stdout.endswith("11 12090 1")
    accept_all(ws)
    assert ws.bazel("run", "//:app").stdout.endswith("12 13000 2")


def test_what_was_found_on_path_holds_until_it_is_unset_or_gone(ws, cuda_12_9, cuda_13):
    nvidia_smi(ws, "8.6")
    needs = "{python: {}, mine: {}, sorter: {program: mysort}}"
    ws.write({"bzconf.yaml": f"uses: [cuda]\ndefaults: {{offer: [none]}}\ndependencies: {needs}\n"})
    paths, python = [], packages.conda("python-free-threaded") / "bin"
    for n, gcc, cuda in ((1, 11, cuda_12_9), (2, 12, cuda_13)):
        prefix = installs.described(ws.home / f"v{n}", "mine", version=f"{n}.0")
        scripts = {
            **dict.fromkeys(("cc", "gcc"), f'exec /usr/bin/gcc-{gcc} "$@"'),
            "mysort": f"echo {n}.0",
            "pkg_config": OWN_PKG_CONFIG.replace("FOLDER", f"{prefix}/lib/pkgconfig"),
        }
        paths.append(folder_with(ws, f"shell{n}", **scripts) + f":{cuda}/bin")
    accept_all(ws, PATH=paths[0].replace(":/usr/bin", f":{python}:/usr/bin"))
    seen = ws.plan("explain")["values"]
    ws.env["PATH"] = paths[1]
    plan = ws.plan("--jobs=2")
    assert (plan["cc"]["path"], plan["cuda"]["version"]) == (f"{ws.bin}/shell1/cc", "12.9")
    assert plan["dependencies"]["mine"]["version"] == "1.0"
    assert plan["locations"]["sorter"]["program"] == f"{ws.bin}/shell1/mysort"
    assert "python-free-threaded" in plan["locations"]["python"]["program"]
    assert seen["cc"]["source"] == "what you accepted"
    ws.bzconf("--check")
    assert ws.plan("--unset=cuda-path")["cuda"]["version"] == "13.0"
    (ws.bin / "shell1/cc").unlink()
    assert f"cc is now {ws.bin}/shell2/cc, and no longer" in ws.bzconf("--jobs=1").stderr
    assert ws.plan("--fresh")["dependencies"]["mine"]["version"] == "2.0"
    assert not (ws.root / ".bzconf/accepted.json").exists()


@pytest.mark.beyond_ci
def test_an_accepted_compiler_gives_way_only_to_what_it_cannot_do(ws, gcc_14):
    ws.write({"bzconf.yaml": "uses: []\ndefaults: {offer: [none]}\n"})
    accept_all(ws)
    ws.env["CONDA_PREFIX"] = str(gcc_14.parents[1])
    assert ws.plan("--jobs=2")["cc"]["path"] == "/usr/bin/gcc"
    assert f"cc is now {gcc_14}" in ws.bzconf("--glibc=2.28").stderr


def test_a_change_of_one_answer_takes_the_variables_that_its_shell_lacks(ws):
    ws.write({"bzconf.yaml": "uses: [hip]\ndefaults: {offer: [none], hip: true}\n"})
    first = ws.plan(CC="gcc-11", ROCM_PATH="/usr")
    changed = ws.plan("--jobs=2")
    assert (changed["cc"], changed["hip"]) == (first["cc"], first["hip"])
    assert changed["cc"]["version"].startswith("11.") and changed["hip"]["path"] == "/usr"
    assert ws.plan("--unset=cc")["cc"]["path"] == "/usr/bin/gcc"


@pytest.mark.beyond_ci
def test_a_variable_of_this_shell_outranks_its_sibling_of_the_last_run(ws, cuda_12_9, cuda_13):
    ws.write({"bzconf.yaml": "uses: [cuda]\ndefaults: {offer: [none], cuda: true}\n"})
    ws.bzconf(CUDA_HOME=str(cuda_12_9))
    assert ws.plan("--jobs=2", CUDA_PATH=str(cuda_13))["cuda"]["version"] == "13.0"


def test_a_stand_in_keeps_the_python_that_was_accepted(ws):
    ws.env |= {"TF_NEED_ROCM": "0", "TF_NEED_CUDA": "0", "TF_NEED_CLANG": "0"}
    python = packages.conda("python-free-threaded") / "bin"
    accept_all(ws, "tensorflow", PATH=f"{python}:{ws.env['PATH']}")
    ws.bzconf("tensorflow", "--cpu=avx")
    assert f"PYTHON_BIN_PATH={python}/python3" in ws.read(".tf_configure.bazelrc")
