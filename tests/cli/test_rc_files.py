"""Files that Bazel rejects are refused with their place, and large ones have limits."""

import random

import pytest

from devenv.workspace import MODULE


@pytest.mark.parametrize(
    ("files", "code", "words"),
    [
        (
            {".bazelrc": "build:a --config=b\nbuild:b --config=a\nbuild --config=a"},
            2,
            ".bazelrc:2: --config=a turns itself on",
        ),
        ({".bazelrc": "\nimport gone.rc"}, 1, ".bazelrc:2 imports gone.rc"),
        ({".bazelrc": "import my file.rc"}, 2, ".bazelrc:1: import takes one path"),
        ({".bazelrc": "try-import .bazelrc"}, 2, ".bazelrc:1: this import makes a loop"),
        ({".bazelrc": "test:a --copt=-g\nbuild --config=a"}, 1, ".bazelrc:2 names --config=a"),
        ({".bazelrc": "build --keep_going\n".encode("utf-16")}, 2, ".bazelrc:1: this is UTF-16"),
        ({".bazelrc": "try-import /dev/zero"}, 2, "larger than the limit of 4 MB"),
        (
            {"MODULE.bazel": MODULE.encode("utf-8-sig")},
            2,
            "MODULE.bazel:1: this starts with a byte order mark",
        ),
        (
            {"MODULE.bazel": MODULE.encode("utf-16")},
            2,
            "MODULE.bazel:1: this starts with a byte order mark",
        ),
        (
            {"bzconf.yaml": "options: {a: {default: yes, bazelrc: build --config=nope}}"},
            1,
            "bzconf.yaml:1 names --config=nope",
        ),
        (
            {
                ".bazelrc": "".join(f"build:c{n} --config=c{n + 1}\n" for n in range(1000))
                + "build --config=c0"
            },
            2,
            "nested over 100 deep",
        ),
        (
            {
                ".bazelrc": "".join(
                    f"build:c{n} --config=c{n + 1} --config=c{n + 1}\n" for n in range(40)
                )
                + "build --config=c0"
            },
            2,
            "over 200000 flags",
        ),
        (
            {".bazelrc": "import 0.rc", **{f"{n}.rc": f"import {n + 1}.rc" for n in range(1200)}},
            2,
            "imports are over 100 deep",
        ),
        (
            {
                ".bazelrc": "import 0.rc",
                **{f"{n}.rc": f"try-import {n + 1}.rc\n" * 2 for n in range(30)},
            },
            2,
            "over 1000 in all",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_workspace_that_bazel_would_reject_is_refused_untouched(cpu_ws, files, code, words):
    cpu_ws.write(files)
    before = {name: (cpu_ws.root / name).read_bytes() for name in files}
    assert words in cpu_ws.bzconf(code=code).stderr
    assert {name: (cpu_ws.root / name).read_bytes() for name in files} == before


def test_what_bazel_takes_is_taken(cpu_ws):
    cpu_ws.write(
        {
            "MODULE.bazel": b"# caf\xe9\n" + MODULE.encode(),
            ".bazelrc": "build:unused --config=unused\ntry-import /dev/null\nimport a.rc\nimport a.rc\n"
            + "".join(f"build:c{n} --define=a={n}\n" for n in range(20_000)),
            "a.rc": b"\xef\xbb\xbfbuild --copt=-fbogus\n",
        }
    )
    assert "Bazel ignores a.rc:1" in cpu_ws.bzconf().stderr


def test_a_long_description_of_a_machine_is_read(cpu_ws):
    cpu_ws.write(
        {"node": "flags : sse2 pni ssse3 sse4_1 sse4_2 popcnt cx16 lahf_lm\n" + "\n" * 100_000}
    )
    assert cpu_ws.plan("--machine=node")["cpu"]["target"] == "x86-64-v2"


LINES = [
    "test --test_tag_filters=-slow",
    "build --test_tag_filters=-slow",
    "test:ci --test_tag_filters=fast",
    "build --copt=-march=nehalem",
    "build --repo_env=CC=gcc-11",
    "build --jobs=7",
    "build --cxxopt=-std=c++17",
    "common --repo_env=BAZEL_LINKOPTS=-lm",
    "build:asan --define=a=b",
    "build --config=opt",
    "# a comment \\",
    "",
]


@pytest.mark.parametrize("seed", range(6))
def test_one_run_reaches_a_fixed_point(cpu_ws, seed):
    ws, dice = cpu_ws, random.Random(seed)
    ws.offer("opt", "avx", "asan")
    ending = dice.choice(["\n", "\r\n"])
    ws.write(
        {
            ".bazelrc": ending.join([LINES[seed % 3], *dice.sample(LINES, 4)]),
            "../home/.bazelrc": dice.choice(LINES),
        }
    )
    plan = ws.plan()
    ws.bzconf("--check")
    repeat = ws.bzconf()
    assert "stale" not in ws.bzconf("doctor", code=None).stdout
    (ws.root / ".bzconf/stamp").unlink()
    again = ws.bzconf()
    assert "up to date" in again.stdout and (again.stdout, again.stderr) == (
        repeat.stdout,
        repeat.stderr,
    )
    assert ws.plan() == plan


def test_no_line_of_ours_is_too_long_to_read_unless_one_value_is(ws, cuda_13):
    ws.write({"bzconf.yaml": "options: {a: {help: " + "word " * 60 + "}}"})
    ws.bzconf("--cuda-path", cuda_13, "--cpu=native", "--copt=-DLONG=" + "x" * 200)
    long = [line for line in ws.read(".bzconf/bazelrc").splitlines() if len(line) > 160]
    assert "build --copt=-DLONG=" + "x" * 200 in long
    assert all(len(line.split()) == 2 for line in long)
