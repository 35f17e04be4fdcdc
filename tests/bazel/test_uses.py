"""A project pays only for the features that it uses, and for the configs that it offers."""

import json
import shutil
import sys

import pytest

from devenv.workspace import CHECKOUT

PLAIN = {
    "bzconf.yaml": "uses: []\ndefaults: {offer: none}\n",
    "BUILD": 'load("@rules_cc//cc:defs.bzl", "cc_test")\ncc_test(name = "t", srcs = ["t.cc"])\n',
    "t.cc": "int main() { volatile int* p = new int; delete p; return *p * 0; }\n",
}


def test_a_plain_project_has_a_small_package_and_touches_no_gpu_tool(ws):
    ws.write({"bzconf.yaml": "uses: []\n"})
    for tool in ("nvcc", "nvidia-smi", "hipcc"):
        ws.script(tool, f"touch {ws.home}/started")
    imported = ws.bzconf("--json", PYTHONPROFILEIMPORTTIME="1")
    files = [path for path in (ws.root / "third_party/bzconf").rglob("*") if path.is_file()]
    assert not [path for path in files if path.suffix in (".cc", ".h", ".inc")]
    assert sum(path.read_text().count("\n") for path in files) < 900
    assert not (ws.home / "started").exists()
    assert "bzconf.engine.search" in imported.stderr and "bzconf.gpu" not in imported.stderr
    assert {"asan", "clang", "opt"} <= set(json.loads(imported.stdout)["configs"])
    assert "add cuda to `uses`" in ws.bzconf("--cuda", code=2).stderr


@pytest.mark.parametrize("flavour", ["6", "7"])
def test_an_unused_features_settings_never_match_and_its_rules_say_what_to_add(with_bazel, flavour):
    ws = with_bazel(flavour)
    ws.write(PLAIN)
    for rule in ("cuda_library", "hip_library", "cpu_dispatch_library"):
        call = f'load("//third_party/bzconf:defs.bzl", "{rule}")\n{rule}(name = "x")\n'
        ws.write({f"{rule}/BUILD": call})
    choices = '{"//third_party/bzconf:cuda": "false", "//conditions:default": "touch $@"}'
    ws.append("BUILD", f'genrule(name = "g", outs = ["o"], cmd = select({choices}))\n')
    ws.bzconf()
    ws.bazel("build", "//:g", "//third_party/bzconf/...")
    said = ws.bazel("build", "--keep_going", "//...", code=1).stderr
    assert all(f"add {name} to `uses`" in said for name in ("cuda", "hip", "dispatch"))


def test_a_config_outside_the_offer_is_proved_once_when_a_build_names_it(bws):
    bws.write(PLAIN)
    log = bws.home / "calls"
    compiler = bws.script(
        "mine", f'[ -w {log} ] && echo "$*" | tee -a {log} >/dev/null\nexec /usr/bin/gcc "$@"'
    )
    assert bws.plan("--cc", compiler)["configs"] == []
    assert "is not defined" in bws.bazel("build", "--config=asan", code=2).stderr
    log.touch()
    failed = bws.bzconf("test", "//:t", "--config=asan", "--test_output=errors", code=3)
    assert "heap-use-after-free" in failed.stdout + failed.stderr
    assert "sanitize=address" in log.read_text()
    log.write_text("")
    bws.bzconf("build", "//:t", "--config=asan")
    assert bws.plan()["configs"] == ["asan"] and "sanitize=address" not in log.read_text()


def test_a_config_that_cannot_work_is_refused_with_its_reason(bws):
    bws.write(PLAIN)
    body = 'case "$*" in *=thread*) echo "error: no libtsan here" >&2; exit 1;; esac'
    bws.bzconf("--cc", bws.script("mine", f'{body}\nexec /usr/bin/gcc "$@"'))
    for config, reason in (("tsan", "no libtsan here"), ("cuda", "does not use cuda")):
        done = bws.bzconf("test", "//:t", f"--config={config}", code=None)
        said = " ".join(done.stderr.split())
        assert done.returncode and f"--config={config} cannot be used" in said and reason in said
    bws.bzconf("--check")


def test_a_third_gpu_language_needs_only_its_own_folder(bws, tmp_path):
    shutil.copytree(CHECKOUT / "tools/bzconf", tmp_path / "bzconf")
    shutil.copytree(CHECKOUT / "tests/data/toy_language", tmp_path / "bzconf/features/toy")
    bws.write(
        {
            "bzconf.yaml": "uses: [toy]\ndefaults: {offer: [toy, notoy]}\n",
            "k.cu": "int main() { return TOY_ARCH; }\n",
            "BUILD": 'load("@rules_cc//cc:defs.bzl", "cc_binary")\n'
            'load("//third_party/bzconf:defs.bzl", "toy_library")\n'
            'toy_library(name = "k", srcs = ["k.cu"])\ncc_binary(name = "main", deps = [":k"])\n',
        }
    )
    command = (sys.executable, "-m", "bzconf", "--json")
    plan = json.loads(bws.run(*command, PYTHONPATH=str(tmp_path), TOY_GPUS="42").stdout)
    assert plan["toy"] == {"arch": "42"} and "toy" in plan["settings"]
    bws.bazel("run", "//:main", code=42)
    assert "incompatible" in bws.bazel("build", "//:main", "--config=notoy", code=1).stderr
