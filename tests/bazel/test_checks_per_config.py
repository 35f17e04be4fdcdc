"""Under each config, a check has the answer that compiling its text there gives."""

import json

import pytest

TEXTS = {
    "crc": "#include <immintrin.h>\nint main() { return _mm_crc32_u32(0, 1); }",
    "wide": "#ifndef __AVX512F__\n#error\n#endif",
    "asan": "#if !defined __SANITIZE_ADDRESS__ && !defined __clang__\n#error\n#endif",
    "checked": "#ifdef NDEBUG\n#error\n#endif",
    "both": "#if defined NDEBUG && !defined __AVX__\n#error\n#endif",
    "steady": "#include <stddef.h>\nsize_t n;",
}
CONFIGS = [
    [],
    ["baseline"],
    ["avx512", "asan"],
    ["opt"],
    ["baseline", "opt"],
    ["clang", "baseline"],
]
BUILD = f"""load("@rules_cc//cc:defs.bzl", "cc_library")
NAMES = {list(TEXTS)}
[cc_library(name = "text_" + name, srcs = [name + ".cc"], linkstatic = True) for name in NAMES]
[genrule(name = "select_" + name, outs = [name + ".txt"], cmd = select({{
    "//third_party/bzconf:has_" + name: "echo yes > $@", "//conditions:default": "echo no > $@"
}})) for name in NAMES]
"""


@pytest.mark.parametrize(("flavour", "cases"), [("6", CONFIGS[:2]), ("7", CONFIGS)], ids=["6", "7"])
def test_select_and_the_header_agree_with_a_real_compile(with_bazel, flavour, cases):
    ws = with_bazel(flavour)
    checks = {f"has_{name}": {"compiles": text} for name, text in TEXTS.items()}
    ws.write({f"{name}.cc": f"{text}\n" for name, text in TEXTS.items()})
    ws.write({"BUILD": BUILD, "bzconf.yaml": json.dumps({"uses": [], "checks": checks})})
    ws.offer(*{name for case in cases for name in case})
    ws.bzconf("--cc=gcc", "--cpu=avx2")
    seen = set()
    for case in cases:
        flags = [f"--config={name}" for name in case]
        targets = ("//:all", "//third_party/bzconf/cc:_config_h")
        said = ws.bazel("build", "--keep_going", *flags, *targets, code=None).stderr
        compiles = {name for name in TEXTS if f"Compiling {name}.cc failed" not in said}
        header = ws.read("bazel-bin/third_party/bzconf/cc/include/bzconf/config.h")
        assert compiles == {name for name in TEXTS if f"HAS_{name.upper()} 1" in header}, case
        assert compiles == {n for n in TEXTS if ws.read(f"bazel-bin/{n}.txt") == "yes\n"}, case
        seen.add(frozenset(compiles))
    assert len(seen) == len(cases)


def test_a_config_under_which_a_required_check_fails_is_not_offered(ws):
    check = {"compiles": TEXTS["crc"], "required": True}
    ws.write({"bzconf.yaml": json.dumps({"uses": [], "checks": {"has_crc": check}})})
    ws.offer("baseline", "avx")
    assert ws.plan("--cpu=avx2")["configs"] == ["avx"]
    assert "has_crc fails under it" in " ".join(ws.bzconf("explain", "baseline").stdout.split())
