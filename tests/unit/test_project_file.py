import pytest

from bzconf import features
from bzconf.base.errors import Impossible, Malformed
from bzconf.workspace.project import loader

pytestmark = pytest.mark.quick

CLEAN = """version: 1
requires: {cuda: "12.10", cuda-archs: ">=7.5", cxx: "17"}
defaults: {cuda-archs: "8.0,9.0", copt: ["-Wall", "-DA=b c"]}
options:
  fast-math: {type: bool, default: true, env: [OLD]}
  mode: {type: choice, choices: ["on", "off", "no"], default: "off"}
checks:
  have_z: {header: [zlib.h], library: [z]}
profiles:
  a: {mode: "no", configs: [opt]}
  b: {mode: "no", configs: [opt], fast-math: false}
"""
TYPED = """---
x-shared: &shared {mode: no, configs: opt}  # a comment
requires:
  cuda: 12.10
  cuda_archs: sm_75
  cxx: c++17
defaults:
  cuda_archs: [8.0, 9.0]
  copt: -Wall '-DA=b c'
options:
  fast_math: {default: Yes, env: OLD}
  mode: {choices: [on, off, no], default: off}
checks:
  have-z: {header: <zlib.h>, library: -lz}
templates:
profiles:
  a: *shared
  b: {<<: *shared, fast_math: off}
---
"""


def load(ws, content):
    ws.write({"bzconf.yaml": content})
    return loader.load(ws.root, features.builtins())


@pytest.mark.parametrize(
    "content",
    [
        TYPED,
        TYPED.replace("\n", "\r\n").encode("utf-8-sig"),
        TYPED.encode("utf-16"),
        CLEAN.rstrip(),
    ],
    ids=["typed", "bom-crlf", "utf-16", "no-final-newline"],
)
def test_a_file_as_people_type_it_means_the_same_as_a_clean_one(ws, content):
    project = load(ws, content)
    assert project._replace(digest="") == load(ws, CLEAN)._replace(digest="")
    assert not project.requirement("cuda").allows((12, 9))
    assert project.own_options[1].choices == ("on", "off", "no")


@pytest.mark.parametrize(
    "content", ["", "# nothing\n", "---\n", "options:\nchecks: []\nprofiles: {}\n"]
)
def test_an_empty_file_or_section_asks_for_nothing(ws, content):
    project = load(ws, content)
    assert not (project.own_options or project.checks or project.profiles)


def test_a_profile_extends_another_and_lists_replace(ws):
    profiles = load(
        ws,
        "profiles:\n  c: {extends: b, copt: -O1}\n  b: {extends: a, configs: [dbg, avx]}\n"
        "  a: {jobs: 3, copt: -O2, configs: [opt]}",
    ).profiles
    assert profiles["c"][:2] == ({"jobs": 3, "copt": ("-O1",), "cpu": "avx"}, ("dbg",))


def chained(count):
    return "options:\n  o0: {}\n" + "".join(
        f"  o{n}: {{when: o{n - 1}}}\n" for n in range(1, count)
    )


def test_a_long_chain_of_conditions_is_kept_whole(ws):
    assert len(load(ws, chained(300)).settings[-1].flags) == 300


BOMB = "x-0: &a0 [x, x]\n" + "".join(f"x-{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 30))


@pytest.mark.parametrize(
    ("content", "place", "words"),
    [
        ("\noptoins: {}", 2, "did you mean options?"),
        ("options:\n  a:\n    defualt: 1", 3, "did you mean default?"),
        ("profiles:\n  a: {cuda-arch: 8.6}", 2, "did you mean cuda-archs?"),
        ("defaults:\n  cuda_archs: 8.0\n  cuda-archs: 9.0", 3, "also on line 2"),
        ("options:\n  a: {type: boolean}", 2, "did you mean bool?"),
        ("options:\n  a: {type: int, default: many}", 2, "whole number"),
        ("options:\n  a: {default: [1, 2]}", 2, "found a list"),
        ("options: [a, b]", 1, "name: value"),
        ("options:\n  a: {choices: [x, y], default: z}", 2, "not a choice"),
        ("options:\n  a: {choices: [A, a]}", 2, "the choices 'A' and 'a'"),
        (
            "options:\n  a: {type: int, default: 9223372036854775808}",
            2,
            "cannot be 9223372036854775808",
        ),
        ("options:\n  cpu: {}", 2, "built-in flag"),
        ("options:\n  avx2: {}", 2, "built-in setting"),
        ("options:\n  cuda_min: {choices: [sm_80]}", 2, "built-in setting"),
        ("options:\n  a: {}\n  no_a: {}", 3, "a on line 2"),
        ("options:\n  a: {env: CC}", 2, "built-in variable"),
        ("options:\n  a: {}\nchecks:\n  a: {header: a.h}", 4, "collides"),
        ("options:\n  My Option: {}", 2, "my_option"),
        pytest.param(chained(2000), 318, "over 50,000 conditions", id="chain"),
        ("options:\n  a: {when: cdua}", 2, "did you mean cuda?"),
        ("options:\n  a: {when: b}\n  b: {when: a}", 2, "circle"),
        ("options:\n  a: {bazelrc: --define=a=b}", 2, "needs a command"),
        ('options:\n  a: {type: string, default: "x\\ny"}', 2, "line break"),
        ("checks:\n  a: {header: 'a.h>;int'}", 2, "not a header name"),
        ("checks:\n  a: {required: true}", 2, "checks nothing"),
        ("checks:\n  a: {when: linux || macos}", 2, "is not a condition"),
        ("checks:\n  a: {header: , when: linux}", 2, "checks nothing"),
        ("checks:\n  a: {when: -windows}", 2, "is not a condition"),
        ("checks:\n  a: {when: {any: []}}", 2, "condition is empty"),
        ("checks:\n  a: {when: {any: , all: linux}}", 2, "condition is empty"),
        ("checks:\n  a: {when: {none: linux}}", 2, "unknown key"),
        ("checks:\n  a: {when: {not: [linux, macos]}}", 2, "none of them, or not all"),
        ("checks:\n  a:\n    when: !not [linux]", 3, "cannot stand ahead of a list"),
        ("checks:\n  a: {when: [linux, '!widnows']}", 2, "did you mean windows?"),
        ("checks:\n  a: {when: {any: [linux, '!a']}}", 2, "circle"),
        ("checks:\n  a: {sizeof: int, value: '1'}", 2, "make two checks"),
        ("checks:\n  a: {member: st_mtim}", 2, "struct stat.st_mtim"),
        ("checks:\n  a: {header: a.h, library-if-needed: rt}", 2, "give it a function"),
        ("checks:\n  a: {header: a.h, macro: B}\n  b: {header: b.h}", 3, "the macro B"),
        ("have:\n  headers: [a.h]\nchecks:\n  have_a_h: {header: b.h}", 4, "a.h on line 2"),
        ("have:\n  header: [a.h]", 2, "did you mean headers?"),
        ("check-defaults:\n  symbol: a", 2, "unknown key"),
        ("profiles:\n  a: {extends: a}", 2, "circle"),
        ("profiles:\n  release: {}\n  a: {extends: relase}", 3, "did you mean release?"),
        ("profiles:\n  a: {cuda-archs: '8,6'}", 2, "8.6"),
        ("defaults:\n  remote-cache: https://me:pw@host", 2, "credential"),
        ("requires:\n  gcc: >=11", 2, 'such as ">=7"'),
        ("requires:\n  gcc: new", 2, "version requirement"),
        ("templates:\n  a.j2: ../a", 2, "inside the workspace"),
        ("options:\n\ta: {}", 2, "indent with spaces"),
        ("```yaml\nversion: 1\n```", 1, "remove the ``` lines"),
        ("version:\xa01\noptions: {}", 2, "no-break spaces"),
        (b"# caf\xe9\n", 1, "UTF-8"),
        ("a: b\x00\n", 1, "control character"),
        ("x-a: " + "[" * 100_000, 1, "50 levels"),
        (BOMB, 6, "aliases"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_wrong_file_is_refused_with_its_line_and_fix(ws, content, place, words):
    with pytest.raises(Malformed) as error:
        load(ws, content)
    assert error.value.cause.startswith(f"bzconf.yaml:{place}: ")
    assert words in f"{error.value.cause} {error.value.fix}"


def test_a_file_over_a_megabyte_and_a_newer_format_are_refused(ws):
    with pytest.raises(Malformed, match="1 MB"):
        load(ws, "#" * (1024 * 1024 + 1))
    with pytest.raises(Impossible, match="format 2"):
        load(ws, "novelty: 1\nversion: 2")
