"""The stand-ins for TensorFlow's, XLA's and JAX's scripts."""

from pathlib import Path

import pytest
import yaml

from bzconf.base import rc_syntax
from machines import nvidia_smi
from upstream_cases import RC_FILES, final_options, prepare

DATA = Path(__file__).parents[1] / "data/upstream"
CASES = {name: yaml.safe_load((DATA / f"{name}.yaml").read_text()) for name in RC_FILES}
CAPABILITIES = "--repo_env=HERMETIC_CUDA_COMPUTE_CAPABILITIES="
# The differences that docs/upstream.md lists: what the original ends up with, and what we do.
DIFFERENCES = {
    "cuda-dotted": ({f"{CAPABILITIES}7.5,8.6"}, {f"{CAPABILITIES}sm_75,compute_86"}),
    "cuda-clang": ({f"{CAPABILITIES}sm_60,compute_90"}, {f"{CAPABILITIES}compute_86"}),
}
CUDA = {
    "tensorflow": ["--cuda", "--no-cuda_clang"],
    "xla": ["--backend=cuda", "--cuda_compiler=clang"],
    "jax": ["--wheels=jax-cuda-plugin"],
}
FLAGS = {
    "tensorflow": "--opt_flags=",
    "xla": "--compiler_options=",
    "jax": "--bazel_options=--copt=",
}


def checkout(ws, name):
    ws.write({".bazelrc": (DATA / f"{name}.bazelrc").read_text(), "WORKSPACE": ""})
    return ws


@pytest.mark.parametrize(("name", "case"), [(name, case) for name in CASES for case in CASES[name]])
def test_bazel_ends_up_with_the_originals_options(ws, cuda_12_9, name, case):
    prepare(folder := ws.folder / "dir", cuda_12_9)
    recorded = CASES[name][case]
    words = [word.replace("{dir}", str(folder)) for word in recorded["input"]]
    if name == "tensorflow":
        ws.env |= dict(word.split("=", 1) for word in words)
    checkout(ws, name).bzconf(name, *(word for word in words if word.startswith("--")))
    original = "".join(
        f"{head} {rc_syntax.quote(flag.replace('{dir}', str(folder)))}\n"
        for head, flags in recorded["options"].items()
        for flag in flags
    )
    theirs, ours = (
        final_options(ws.root, name, text) for text in (original, ws.read(RC_FILES[name]))
    )
    found = tuple({flag for _, flag in only} for only in (theirs - ours, ours - theirs))
    assert found == DIFFERENCES.get(case, (set(), set()))


@pytest.mark.parametrize("name", RC_FILES)
def test_the_capabilities_that_were_asked_for_reach_a_repository_rule(with_bazel, name):
    ws = checkout(with_bazel("7-workspace"), name)
    ws.write(
        {
            "BUILD": "",
            "show.bzl": 'def _impl(ctx):\n    ctx.file("BUILD", \'exports_files(["value"])\')\n'
            '    ctx.file("value", ctx.getenv("HERMETIC_CUDA_COMPUTE_CAPABILITIES"))\nshow = repository_rule(_impl)\n',
            "WORKSPACE": 'load("//:show.bzl", "show")\nshow(name = "cuda")\n',
        }
    )
    for asked, expected in (("12.0,8.6", "sm_86,compute_120"), ("sm_80", "sm_80")):
        ws.bzconf(
            name, *CUDA[name], "--cuda_version=12.9.1", f"--cuda_compute_capabilities={asked}"
        )
        ws.bazel("build", "@cuda//:value")
        assert (ws.folder / "output/external/cuda/value").read_text() == expected
    if name != "jax":  # The others' cuda_clang sets capabilities of its own.
        ws.bazel("build", "--config=cuda_clang", "@cuda//:value")
        assert (ws.folder / "output/external/cuda/value").read_text() == expected


@pytest.mark.parametrize(
    ("asked", "written"),
    [
        ("86", "compute_86"),
        ("8.6+PTX;9.0", "compute_86,compute_90"),
        ("Ampere", "sm_80,compute_86"),
        ("8.0;8.6", "sm_80,compute_86"),
    ],
)
def test_every_spelling_works_under_the_older_variable(ws, asked, written):
    checkout(ws, "tensorflow").bzconf(
        "tensorflow", TF_NEED_CUDA="1", TF_CUDA_COMPUTE_CAPABILITIES=asked
    )
    assert f"\nbuild {CAPABILITIES}{written}\n" in ws.read(".tf_configure.bazelrc")


@pytest.mark.parametrize("name", RC_FILES)
def test_what_cannot_build_is_refused_and_the_old_file_is_kept(ws, name):
    checkout(ws, name).write({RC_FILES[name]: "old"})
    for flags, words in (
        (["--cuda_version=13.0.0", "--cuda-archs=7.0"], "7.5 to 12.1"),
        (["--cuda-archs=sm_999"], "99.9"),
        (["--cuda-archs=100f", "--cuda_version=13.0.0"], "cannot build sm_100f"),
        (["--cuda-archs=8.6", f"{FLAGS[name]}-mavx3"], "-mavx3"),
    ):
        assert words in ws.bzconf(name, *CUDA[name], *flags, code=1).stderr
    assert ws.read(RC_FILES[name]) == "old"
    ws.append(".bazelrc", "common:cuda15 --define=cuda=15\n")  # JAX has a config for each release.
    assert (
        "newer than bzconf's table"
        in ws.bzconf(name, *CUDA[name], "--cuda_version=15.0.0", "--cuda-archs=15.0").stderr
    )


@pytest.mark.parametrize("name", RC_FILES)
def test_answers_are_remembered_and_only_untracked_files_are_written(ws, name):
    checkout(ws, name)
    before = {path: path.read_bytes() for path in ws.root.iterdir()}
    assert "x86-64-v3" in ws.bzconf(name, "--cpu=avx2", "--dry-run").stdout
    ws.bzconf(name, "--check", code=3)
    ws.bzconf(name, "--cpu", "avx2")
    ws.bzconf(name, "--check")
    assert (
        "from the saved answers\n    build --copt=-march=x86-64-v3"
        in ws.bzconf("explain", "cpu").stdout
    )
    assert all(path.read_bytes() == content for path, content in before.items())
    assert {path.name for path in set(ws.root.iterdir()) - set(before)} <= {
        RC_FILES[name],
        ".bzconf",
        "tools",
    }


def test_gpus_are_detected_and_a_broken_driver_is_quoted(ws):
    nvidia_smi(checkout(ws, "xla"), "9.0", "8.0")
    ws.bzconf("xla")
    assert f"{CAPABILITIES}sm_80,compute_90" in ws.read("xla_configure.bazelrc")
    ws.script("nvidia-smi", "echo 'Failed to initialize NVML: Unknown Error'; exit 255")
    assert "Failed to initialize NVML" in ws.bzconf("xla", "--backend=cuda", code=1).stderr
    ws.script("rocm_agent_enumerator", "printf 'gfx000\\ngfx1100\\ngfx90a\\n'")
    ws.bzconf("xla", "--backend=rocm")
    assert "TF_ROCM_AMDGPU_TARGETS=gfx90a,gfx1100\n" in ws.read("xla_configure.bazelrc")


def test_a_ccache_symlink_and_a_path_with_a_space_work(ws):
    (ws.bin / "clang-19").symlink_to("/usr/bin/ccache")
    python = ws.script("my $python/python", 'exec python3 "$@"')
    checkout(ws, "tensorflow").bzconf(
        "tensorflow", CLANG_COMPILER_PATH=str(ws.bin / "clang-19"), PYTHON_BIN_PATH=str(python)
    )
    flags = [
        word for _, words in rc_syntax.lines(ws.read(".tf_configure.bazelrc")) for word in words
    ]
    assert {"--repo_env=CC=/usr/lib/llvm-19/bin/clang", f"--python_path={python}"} <= set(flags)
    assert (
        ws.run("sh", "-c", '. tools/python_bin_path.sh; echo "$PYTHON_BIN_PATH"').stdout
        == f"{python}\n"
    )


def test_no_input_is_ignored(ws):
    assert "TF_NEED_TENSORRT" in ws.bzconf("tensorflow", TF_NEED_TENSORRT="1", code=1).stderr
    assert "--gcc_path" in ws.bzconf("jax", "--gcc_path=gcc", code=1).stderr
    assert (
        "HERMETIC_CUDA_VERSION) is not used"
        in ws.bzconf("tensorflow", HERMETIC_CUDA_VERSION="12.5.1").stderr
    )
    assert (
        "--editable has no effect"
        in ws.bzconf("jax", "build", "--configure_only", "--editable").stderr
    )


def test_a_local_clang_must_know_the_capabilities(ws):
    flags = ("tensorflow", "--cuda", "--cuda_version=12.9.1", "--clang_cuda_path=clang-19")
    said = checkout(ws, "tensorflow").bzconf(*flags, "--cuda-archs=sm_120", code=1).stderr
    assert "clang 19" in said and "capability 12.0" in said
    ws.bzconf(*flags, "--cuda-archs=sm_90")


def test_a_hermetic_release_must_exist_and_know_the_projects_own_capabilities(ws):
    checkout(ws, "jax").append(".bazelrc", f"common:cuda12 {CAPABILITIES}sm_80,sm_100\n")
    for version, words in (
        ("12.7.0", "such as 12.6.3"),
        ("12.9", "such as 12.9.2"),
        ("12.6.3", "capability 10.0"),
    ):
        assert words in ws.bzconf("jax", *CUDA["jax"], f"--cuda_version={version}", code=1).stderr
    ws.bzconf("jax", *CUDA["jax"], "--cuda_version=12.6.3", "--cuda-archs=8.0")


def test_configs_that_are_not_on_get_no_warning(ws):
    lines = (
        "build:native_arch_posix --copt=-march=native\nbuild:rbe --remote_cache=grpc://127.0.0.1\n"
    )
    checkout(ws, "jax").append(".bazelrc", lines)
    assert "warning" not in ws.bzconf("jax").stderr


def test_jaxs_rocm_config_is_imported_from_its_own_file_and_keeps_the_targets(with_bazel):
    ws = checkout(with_bazel("7-workspace"), "jax")
    ws.write({".bazelrc": ws.read(".bazelrc").replace("common:rocm ", "common:other ")})
    flags = ("jax", "--wheels=jax-rocm-plugin", "--rocm_amdgpu_targets=gfx942")
    assert "build/rocm/rocm.bazelrc is needed" in ws.bzconf(*flags, code=1).stderr
    ws.write(
        {
            "BUILD": "",
            "show.bzl": 'def _impl(ctx):\n    ctx.file("BUILD", \'exports_files(["value"])\')\n'
            '    ctx.file("value", ctx.getenv("TF_ROCM_AMDGPU_TARGETS"))\nshow = repository_rule(_impl)\n',
            "WORKSPACE": 'load("//:show.bzl", "show")\nshow(name = "rocm")\n',
            "build/rocm/rocm.bazelrc": "common:rocm --repo_env=TF_ROCM_AMDGPU_TARGETS=gfx908\n",
        }
    )
    for more in ([], ["--bazel_startup_options=--bazelrc=build/rocm/rocm.bazelrc"]):
        assert "warning" not in ws.bzconf(*flags, *more).stderr
        assert "Duplicate" not in ws.bazel("build", "@rocm//:value").stderr
        assert (ws.folder / "output/external/rocm/value").read_text() == "gfx942"
    said = ws.bzconf(*flags, "--bazel_options=--config=rocm_clang", code=1).stderr
    assert "--config=rocm_clang, which the checkout does not define" in said
    assert (
        "--nobatch has no effect" in ws.bzconf(*flags, "--bazel_startup_options=--nobatch").stderr
    )
