"""TORCH_CUDA_ARCH_LIST and CUDAARCHS, each with the meaning that its own tool gives it."""

import pytest

from bzconf.features.cuda.arch import parse_archs
from bzconf.features.cuda.variables import DIALECTS

TORCH = "TORCH_CUDA_ARCH_LIST"


@pytest.mark.quick
@pytest.mark.parametrize(
    ("variable", "text", "sass", "ptx"),
    [
        (TORCH, "8.0;8.6 9.0a", "80 86 90a", ""),
        (TORCH, '"7.5 12.0+PTX"', "75 120", "120"),
        (TORCH, "Ampere;Hopper", "80 86 90", "86 90"),
        (TORCH, "Ampere+Tegra", "87", ""),
        ("CUDAARCHS", "80;86-real;90-virtual", "80 86", "80 90"),
    ],
)
def test_each_variable_has_its_own_meaning_of_ptx(variable, text, sass, ptx):
    entries = parse_archs(DIALECTS[variable](text)).entries
    assert [str(entry.arch) for entry in entries if entry.sass] == sass.split()
    assert [str(entry.arch) for entry in entries if entry.ptx] == ptx.split()


def test_a_variable_turns_cuda_on_where_there_is_a_toolkit_and_loses_to_an_answer(ws, cuda_13):
    def code(*arguments, **env):
        cuda = ws.plan(*arguments, **env)["cuda"]
        return cuda and (cuda["sass"], cuda["ptx"])

    ws.write({"bzconf.yaml": "uses: [cuda]\ndefaults: {offer: [none]}"})
    assert code(**{TORCH: "no such thing"}) is None
    ws.env["CUDA_HOME"] = str(cuda_13)
    assert code(CUDAARCHS="OFF") is None
    assert code(**{TORCH: "8.0"}) == (["80"], [])
    assert code() is None  # It is not saved.
    for value, words in (("8.0 Ampre", "'ampre' is not a CUDA"), ("6.0", "cannot build for")):
        said = ws.bzconf(code=1, **{TORCH: value}).stderr
        assert words in said and f"(from {TORCH})" in said
    assert code("--dry-run", "--no-cuda", CUDAARCHS="no such thing") is None
    assert code("--cuda-archs=sm_80") == code(CUDAARCHS="90") == (["80"], [])
