"""A project file's options, checks, profiles and filters, with real Bazel."""

import json
import random
import shutil

import pytest

from devenv.workspace import CHECKOUT


def test_the_example_project_builds_under_each_profile(bws, cuda_13):
    shutil.copytree(
        CHECKOUT / "examples/project",
        bws.root,
        dirs_exist_ok=True,
        ignore=shutil.ignore_patterns(".bzconf", "gen", "bazel-*"),
    )
    bws.env["CUDA_HOME"] = str(cuda_13)
    said = {}
    for profile in ("dev", "release", "gpu"):
        bws.bzconf("--profile", profile)
        said[profile] = bws.bazel("run", "//:squeeze").stdout
        assert said[profile].startswith(f"squeeze ({profile}, ") and "zlib: 1." in said[profile]
    assert "logging: debug" in said["dev"] and "arena" not in said["dev"]
    assert "arena: 256 KB" in said["release"] and "logging" not in said["release"]
    assert "GPUs: all" in said["gpu"] and "files: mapped" in said["gpu"]
    flag = "--//third_party/bzconf/flags:arena_kb"
    changed = bws.bazel("run", "//:squeeze", "--config=nocuda", f"{flag}=64").stdout
    assert "GPUs" not in changed and "arena: 64 KB" in changed
    assert "takes 1 to" in bws.bazel("build", "//:squeeze", f"{flag}=0", code=1).stderr


@pytest.mark.parametrize("flavour", ["6", "7"])
def test_text_survives_the_rc_file_starlark_and_c(with_bazel, flavour):
    ws, dice = with_bazel(flavour), random.Random(7)
    pieces = [
        *"\"'\\#$%{}()`;,= \t",
        "??/",
        "é",
        "日本",
        "😀",
        "%workspace%",
        "$(X)",
        "\\n",
        "--x",
        "*/",
    ]
    texts = ["".join(dice.choices(pieces, k=dice.randint(1, 8))) for _ in range(40)] + ["end\\"]
    options = {f"t{n}": {"type": "string", "default": t, "help": t} for n, t in enumerate(texts)}
    options["pick"] = {"choices": ['a"b\\', "ü #"], "default": "ü #"}
    prints = "".join(f"std::puts(BZCONF_T{n});" for n in range(len(texts)))
    ws.write(
        {
            "bzconf.yaml": json.dumps({"options": options}, ensure_ascii=False),
            "main.cc": f'#include <cstdio>\n#include "bzconf/config.h"\nint main() {{ {prints} std::puts(BZCONF_PICK); }}',
            "BUILD": 'load("@rules_cc//cc:defs.bzl", "cc_binary")\ncc_binary(name = "main", '
            'srcs = ["main.cc"], copts = ["-trigraphs"], deps = ["//third_party/bzconf/cc:config_h"])',
        }
    )
    ws.bzconf("generate")
    assert ws.bazel("run", "//:main").stdout.split("\n") == [*texts, "ü #", ""]
    ws.bzconf("--no-cuda", *(f"--t{n}={text}" for n, text in enumerate(reversed(texts))))
    assert ws.bazel("run", "//:main").stdout.split("\n") == [*reversed(texts), "ü #", ""]


def test_a_pkg_config_check_gives_a_library_with_outside_headers(bws):
    prefix = bws.home / "my prefix"
    (prefix / "include").mkdir(parents=True)
    (prefix / "include/greet.h").write_text("#define GREETING WORD\n")
    escaped = str(prefix).replace(" ", "\\ ")
    (prefix / "greet.pc").write_text(
        f"Name: greet\nDescription: x\nVersion: 2\nCflags: -I{escaped}/include -DWORD=7\nLibs: -lz\n"
    )
    bws.write(
        {
            "bzconf.yaml": "checks: {have_greet: {pkg-config: greet>=2, header: greet.h}}",
            "main.cc": "#include <greet.h>\n#include <zlib.h>\nint main() { return GREETING + !zlibVersion(); }",
            "BUILD": 'load("@rules_cc//cc:defs.bzl", "cc_binary")\n'
            'cc_binary(name = "main", srcs = ["main.cc"], deps = ["//third_party/bzconf/cc:have_greet"])',
        }
    )
    bws.bzconf("--no-cuda", PKG_CONFIG_PATH=str(prefix))
    bws.bazel("run", "//:main", code=7)


TESTS = {
    "pass.cc": "int main() {}\n",
    "BUILD": 'load("@rules_cc//cc:defs.bzl", "cc_test")\n'
    '[cc_test(name = t.replace("-", "_"), srcs = ["pass.cc"], tags = [t], size = "small") '
    'for t in ["plain", "slow", "flaky", "requires-gpu"]]',
}


@pytest.mark.parametrize("file", [".bazelrc", "../home/.bazelrc"])
@pytest.mark.parametrize("command", ["build", "test"])
def test_gpu_tests_are_skipped_and_everybodys_filters_are_kept(bws, command, file):
    filters = f"{command} --test_tag_filters=-slow\n{command}:ci --test_tag_filters -flaky"
    bws.write(TESTS)
    bws.append(file, filters)
    said = bws.bzconf("--no-cuda").stderr

    def ran(*flags):
        lines = bws.bazel("test", "//:all", *flags).stdout.splitlines()
        return {line.split()[0][3:] for line in lines if "PASSED" in line}

    assert ran() == {"plain", "flaky"}
    if command == "test" and "home" in file:  # Only one such filter can be replaced.
        assert "Fix: make it -flaky,-requires-gpu" in " ".join(said.split())
    else:
        assert ran("--config=ci") == {"plain", "slow"}
    bws.script("nvidia-smi", "echo 'Test GPU, 8.6'")
    bws.bzconf()
    assert ran() == {"plain", "flaky", "requires_gpu"}


def test_a_bazelrc_with_a_byte_order_mark_and_crlf_still_imports_ours(bws):
    bws.add_examples()
    bws.write({".bazelrc": b"\xef\xbb\xbf# Ours.\r\nbuild --keep_going\r\n"})
    bws.bzconf("--no-cuda", "--cpu=avx")
    assert bws.bazel("run", "//examples/simd:sum").stdout.startswith("avx kernel")
