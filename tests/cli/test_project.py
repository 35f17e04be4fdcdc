"""Options, checks and templates, from the command line."""

import json
import re

import pytest

from sampling import beyond_ci

OPTIONS = """
options:
  fast_math: {help: Bend the rules, bazelrc: build --copt -ffast-math}
  store: {choices: [ram, disk], bazelrc: {disk: [build --define=store=disk]}}
  store_dir: {type: path, when: store=disk, bazelrc: "test --test_env=DIR={value}"}
  peers: {when: cuda}
  broken: {bazelrc: build --copt=-mavx3}
"""


@pytest.mark.quick
def test_options_become_flags_help_and_rc_lines(cpu_ws):
    ws = cpu_ws
    ws.write({"bzconf.yaml": OPTIONS})
    assert "Bend the rules" in ws.bzconf("--help").stdout
    assert ws.plan()["options"] == {
        "fast_math": False,
        "store": "ram",
        "store_dir": None,
        "peers": False,
        "broken": False,
    }
    ws.bzconf("--fast_math", "--store=DISK", "--store-dir", "a b")
    rc = ws.read(".bzconf/bazelrc")
    assert (
        "--copt=-ffast-math" in rc
        and "store=disk" in rc
        and f'test "--test_env=DIR={ws.root}/a b"' in rc
    )
    assert "needs store_disk" in ws.bzconf("--store=ram").stderr
    assert "DIR=" not in ws.read(".bzconf/bazelrc")


@pytest.mark.quick
def test_an_option_that_cannot_take_effect_is_refused(cpu_ws):
    cpu_ws.write({"bzconf.yaml": OPTIONS})
    assert "needs cuda" in cpu_ws.bzconf("--peers", code=1).stderr
    assert "-mavx3" in cpu_ws.bzconf("--broken", code=1).stderr


@pytest.mark.quick
def test_a_compiler_that_cannot_take_an_options_lines_is_not_offered(cpu_ws):
    cpu_ws.write(
        {"bzconf.yaml": "options: {a: {default: yes, when: gcc, bazelrc: build --copt=-fipa-pta}}"}
    )
    assert "clang" not in cpu_ws.plan("--cc=gcc")["configs"]


@pytest.mark.quick
def test_a_saved_answer_outlives_its_option(cpu_ws):
    cpu_ws.write({"bzconf.yaml": OPTIONS})
    cpu_ws.bzconf("--store=disk")
    cpu_ws.write({"bzconf.yaml": ""})
    assert "has no option store" in cpu_ws.bzconf().stderr
    cpu_ws.write({"bzconf.yaml": "options: {store: {choices: [ram]}}"})
    assert "--unset store" in cpu_ws.bzconf(code=2).stderr
    cpu_ws.write({"bzconf.yaml": OPTIONS})
    assert cpu_ws.plan()["options"]["store"] == "disk"


CHECKS = {
    "header": ({"header": "sys/mman.h"}, {"header": "absent/x.h"}),
    "symbol": ({"header": "string.h", "symbol": "strchr"}, {"header": "stdio.h", "symbol": "nope"}),
    "macro": ({"header": "errno.h", "symbol": "EINVAL"}, {"header": "zlib.h", "symbol": "deflate"}),
    "constant": ({"header": "sys/socket.h", "symbol": "sockaddr"}, {"symbol": "not_in_libc"}),
    "template": (
        {"header": "utility", "symbol": "std::move"},
        {"header": "utility", "symbol": "std::mope"},
    ),
    "c": (
        {"header": "math.h", "symbol": "cos", "language": "c"},
        {"compiles": "class A {};", "language": "c"},
    ),
    "library": ({"symbol": "deflate", "library": "z"}, {"library": "absent"}),
    "flag": ({"flag": "-Wno-shadow"}, {"flag": "-Wno-such-warning"}),
    "package": ({"pkg-config": "zlib >= 1"}, {"pkg-config": "zlib >= 99"}),
    "snippet": (
        {"compiles": "int main() { return __builtin_popcount(1); }"},
        {"compiles": "int x = y;"},
    ),
}


@pytest.mark.parametrize("cc", ["gcc", beyond_ci("clang-19")])
def test_each_kind_of_check_tells_yes_from_no(cpu_ws, cc):
    checks = {
        f"{word}_{name}": spec
        for name, pair in CHECKS.items()
        for word, spec in zip(("yes", "no"), pair, strict=True)
    }
    cpu_ws.write({"bzconf.yaml": json.dumps({"checks": checks})})
    assert cpu_ws.plan("--cc", cc)["checks"] == {name: name.startswith("yes") for name in checks}


def test_checks_follow_the_compiler_config_and_a_required_one_must_hold(cpu_ws):
    cpu_ws.write({"bzconf.yaml": "checks: {safety: {flag: -Wthread-safety}}"})
    assert cpu_ws.plan("--cc=gcc")["checks"] == {"safety": False}
    assert re.search("(?m)^build:clang .*_check_safety=true", cpu_ws.rc_text())
    cpu_ws.write(
        {"bzconf.yaml": "checks: {it: {header: absent.h, required: yes, help: Install it.}}"}
    )
    said = cpu_ws.bzconf(code=1).stderr
    assert "absent.h: No such file" in said and "Fix: Install it." in said


@pytest.mark.quick
def test_templates_get_the_plan_and_may_include_one_another(cpu_ws):
    cpu_ws.write(
        {
            "bzconf.yaml": "options: {name: {type: string}}\ntemplates: {a.j2: gen/a.h}",
            "a.j2": b"\xef\xbb\xbf{{ cpu.target }} {% include 'sub/b.j2' %}\r\n",
            "sub/b.j2": "{{ options.name | c_string }}",
        }
    )
    cpu_ws.bzconf("--cpu=avx", '--name={{ 1 }} "x"')
    assert cpu_ws.read("gen/a.h") == 'avx "{{ 1 }} \\"x\\""\n'
    cpu_ws.write({"sub/b.j2": "new"})
    cpu_ws.bzconf("--check", code=3)


LOOPS = "\n{% for i in range(100000) %}{% for j in range(100000) %}{% endfor %}{% endfor %}"
DOUBLING = (
    "{% set n = namespace(s='a') %}{% for i in range(40) %}{% set n.s = n.s ~ n.s %}{% endfor %}"
)


@pytest.mark.parametrize(
    ("template", "output", "code", "words"),
    [
        ("\n\n{{ cpu.targt }}", "a", 2, "a.j2:3"),
        ("{{ optons }}", "a", 2, "did you mean options?"),
        ("\n{% if %}", "a", 2, "a.j2:2"),
        ("{{ 1 / 0 }}", "a", 2, "a.j2:1: division by zero"),
        ("{{ ''.__class__.__mro__ }}", "a", 2, "unsafe"),
        ("{% include '../home/secret' %}", "a", 2, "outside the workspace"),
        ("{% include 'out/secret' %}", "a", 2, "outside the workspace"),
        (LOOPS, "a", 2, "a.j2:2: the template runs for over 3 seconds"),
        ('{{ "a" * 10**10 }}', "a", 2, "a.j2:1: this makes a value of over 16 MB"),
        ('{{ "a" | center(10000000000) }}', "a", 2, "a.j2:1: this makes a value of over 16 MB"),
        ('{{ "a".zfill(10**10) }}', "a", 2, "a.j2:1: this makes a value of over 16 MB"),
        ("{{ 10 ** (10**10) }}", "a", 2, "a.j2:1: this makes a number of over 4000 digits"),
        (DOUBLING, "a", 2, "a.j2:1: the template needs over 256 MB"),
        ("{% for i in range(99) %}{{ 'a' * 10**6 }}{% endfor %}", "a", 2, "output is over 16 MB"),
        pytest.param("{% for i in [1] %}" * 30 + "{% endfor %}" * 30, "a", 2, "nested", id="deep"),
        ("x", "out/a", 2, "outside the workspace"),
        ("x", ".git/config", 2, "git's"),
        ("x", "MODULE.bazel", 1, "did not write it"),
    ],
)
@pytest.mark.quick
def test_a_wrong_template_is_refused_with_its_place(cpu_ws, template, output, code, words):
    (cpu_ws.home / "secret").write_text("x")
    (cpu_ws.root / "out").symlink_to(cpu_ws.home)
    cpu_ws.write({"bzconf.yaml": f"templates: {{a.j2: {output}}}", "a.j2": template})
    assert words in cpu_ws.bzconf("--cc=gcc", code=code).stderr
    assert not (cpu_ws.home / "a").exists() and not (cpu_ws.root / ".bzconf/bazelrc").exists()


@pytest.mark.quick
def test_profiles_are_listed_as_a_ci_matrix(ws):
    ws.write({"bzconf.yaml": "profiles: {b: {cpu: avx}, a: }"})
    assert ws.plan("profiles") == {"include": [{"profile": "b"}, {"profile": "a"}]}
