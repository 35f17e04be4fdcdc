import contextlib
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bzconf.base.errors import Malformed
from bzconf.features.cuda import toolkits as cuda
from bzconf.features.cuda.arch import Archs, CudaArch, parse_archs
from bzconf.features.cuda.architectures import expand
from bzconf.features.cuda.hardware import Gpu, Gpus
from bzconf.machine.host import Host
from bzconf.machine.machine import Machine
from bzconf.upstream.hermetic_cuda import RELEASES

KNOWN = [CudaArch(n) for n in (75, 80, 86, 87, 89, 90, 100, 103, 110, 120, 121)]


def codes(text, gpus=()):
    found = Gpus(tuple(Gpu("GPU", CudaArch(number)) for number in gpus))
    archs = expand(parse_archs(text), KNOWN, [Machine("m", "linux", None, {"cuda": found})], "CUDA")
    return [" ".join(map(str, code)) for code in (archs.sass, archs.ptx)]


@pytest.mark.parametrize(
    ("text", "sass", "ptx"),
    [
        *((text, "86", "86") for text in ("8.6", "86", "compute_86", "8.6+PTX", "8.6 + ptx")),
        *((text, "86", "") for text in ("sm_86", "86-real", "SM86", "'sm_86',")),
        ("86-virtual", "", "86"),
        ("9.0a", "90a", "90a"),
        ("sm_90a 100f", "90a 100f", "100f"),
        ('"12.0";8.6, 120', "86 120", "86 120"),
        ("[sm_80,\t9.0]", "80 90", "90"),
        ("Ampere", "80 86", "86"),
        ("hopper,BLACKWELL", "90 100 103 120 121", "90 121"),
        ("all-major", "75 80 90 100 110 120", "120"),
    ],
)
@pytest.mark.quick
def test_each_spelling_gives_its_binary_code_and_ptx(text, sass, ptx):
    assert codes(text) == [sass, ptx]


@pytest.mark.quick
def test_native_is_every_gpu_with_ptx_for_the_newest():
    assert codes("native", [90, 75, 90]) == ["75 90", "90"]


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("8,6", "8.6"),
        ("7.5, 12,0", "12.0"),
        ("8", "8.0"),
        ("12", "12.0"),
        ("8.60", "sm_86"),
        (" ;", "8.6"),
        ("٨.٦", "sm_86"),
    ],
)
@pytest.mark.quick
def test_a_malformed_list_names_its_fix(text, fix):
    with pytest.raises(Malformed) as error:
        parse_archs(text)
    assert fix in error.value.fix


ARCHS = st.builds(CudaArch, st.integers(30, 999), st.sampled_from(["", "a", "f"]))


@given(st.sets(ARCHS, min_size=1), st.sets(ARCHS))
@pytest.mark.quick
def test_any_set_of_code_reads_back_from_its_own_spelling(sass, ptx):
    archs = Archs.of(sass, ptx)
    assert expand(parse_archs(str(archs)), [], [], "") == archs


@given(st.text() | st.text("0123456789.,;+ -_afsmPTX"))
@pytest.mark.quick
def test_any_text_is_read_or_refused(text):
    with contextlib.suppress(Malformed):
        request = parse_archs(text)
        assert request.entries or request.words


@pytest.mark.parametrize("fixture", ["cuda_12_4", "cuda_12_9", "cuda_13"])
def test_keywords_and_the_hermetic_table_agree_with_nvcc(request, ws, fixture):
    toolkit = cuda.at(Host(ws.env), str(request.getfixturevalue(fixture)))
    plain = [arch for arch in toolkit.archs if not arch.suffix]
    for word in ("all", "all-major"):
        steps = ws.run(
            toolkit.nvcc, "--dryrun", f"-arch={word}", "-c", "-x", "cu", "/dev/null"
        ).stderr
        ours = expand(parse_archs(word), plain, [], "").sass
        assert set(map(str, ours)) == set(re.findall(r"kind=elf,sm=(\d+)", steps))
    listed = RELEASES[max(release for release in RELEASES if release <= toolkit.version)]
    assert listed.split() == [str(arch) for arch in toolkit.archs if arch.suffix != "f"]
