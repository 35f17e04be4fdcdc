"""The action of `configure_file` writes what CMake, Autoconf and Meson write, for random templates."""

import random
import shlex
import sys

import pytest

from bzconf.importer.comparison import SCRIPT
from devenv import packages

TEMPLATES = 12
VALUES = [
    *("1", "0", "42", "OFF", "no", "x-NOTFOUND", "notfound", "a b  c", '"1.2"', "é", "a;b"),
    *("&", "\\1", "a\\\\b", "@N1@", "${N2}", "$(false)", "`false`", "'", "%s", "*", "-n", "#x"),
]
NAMES = [f"N{number}" for number in range(len(VALUES) + 6)]
DEFINED = dict(zip(NAMES, VALUES, strict=False))
TEXT = ["", "  ", "/* é & \\ */", '"@@"', "a@b c@d", "$ {x} $x", "%d \\n", "#if 1", "\t#endif"]
CMAKE_LINES = [
    *("#cmakedefine {a}", "#cmakedefine {a} 1", "#cmakedefine {a} @{b}@", "#cmakedefine01 {a}"),
    *('#  cmakedefine\t{a} "${{{b}}}"', " #\tcmakedefine01 {a}", "x #cmakedefine {a} /* @{a}@ */"),
    *('#define X "@{a}@@{b}@ ${{{a}}}@"', "@@{a}@@", "\\@{a}@ \\${{{b}}}", "#undef {a}"),
]
AUTOCONF_LINES = [
    *("#undef {a}", "# undef {a}", "  #\tundef\t{a}  ", "#undef {a} /* {b} */", "#define {a} 7"),
    *("/* #undef {a} */", "#ifndef {a}", "x ${{{a}}}", "#undefined {a}"),
]
MESON_LINES = [
    *("#mesondefine {a}", "  #mesondefine\t{a} ", "# mesondefine {a}", "/* #mesondefine @{a}@ */"),
    *('#define X "@{a}@@{b}@ ${{{a}}}@"', "@@{a}@@", "#undef {a}"),
    *(r"\@{a}\@", r"\@{a}@{b}@", r"\\@{a}@", r"\\\@{a}\@ \\\@", r"\\\\@{a}\@"),
]


def random_template(seed, lines):
    chance = random.Random(seed)
    chosen = [lines[0], *chance.choices(lines, k=40)]
    text = [line.format(a=chance.choice(NAMES), b=chance.choice(NAMES)) for line in chosen]
    text += TEXT
    chance.shuffle(text)
    return "\n".join(text) + "\n" * (seed % 3 > 0)


def fill(ws, template, syntax="auto", code=0):
    """With no PATH at all, as under some toolchains."""
    table = [("is_set", n, DEFINED[n]) if n in DEFINED else ("is_off", n) for n in NAMES]
    ws.write({"values.sh": "\n".join(map(shlex.join, table)), "t.in": template})
    argv = ("/bin/bash", SCRIPT, "./values.sh", "t.in", "t.out", syntax)
    done = ws.run(*argv, code=code, PATH="/nowhere")
    return done.stderr if code else (ws.root / "t.out").read_bytes()


def test_it_writes_what_cmake_writes(ws):
    templates = [random_template(seed, CMAKE_LINES) for seed in range(TEMPLATES)]
    templates[::2] = [text.replace("\n", "\r\n") for text in templates[::2]]
    script = "".join(f"set({name} [==[{value}]==])\n" for name, value in DEFINED.items())
    for number, text in enumerate(templates):
        ws.write({f"{number}.in": text})
        script += f"configure_file({number}.in {number}.h)\n"
        script += f"configure_file({number}.in {number}.at.h @ONLY)\n"
    ws.write({"fill.cmake": "cmake_minimum_required(VERSION 3.20)\n" + script})
    ws.run("cmake", "-P", "fill.cmake")
    for number, text in enumerate(templates):
        assert fill(ws, text) == (ws.root / f"{number}.h").read_bytes()
        assert fill(ws, text, "cmake@") == (ws.root / f"{number}.at.h").read_bytes()


def test_it_writes_what_autoconf_writes(ws):
    templates = [random_template(seed, AUTOCONF_LINES) for seed in range(TEMPLATES)]
    script = "".join(f"AC_DEFINE_UNQUOTED([{name}], [$V{name}])\n" for name in DEFINED)
    headers = " ".join(f"t{number}.h" for number in range(TEMPLATES))
    ws.write({f"t{number}.h.in": text for number, text in enumerate(templates)})
    ws.write(
        {"configure.ac": f"AC_INIT(a, 1)\n{script}AC_CONFIG_HEADERS([{headers}])\nAC_OUTPUT\n"}
    )
    ws.run("autoconf")
    ws.run("./configure", **{f"V{name}": value for name, value in DEFINED.items()})
    for number, text in enumerate(templates):
        theirs = (ws.root / f"t{number}.h").read_bytes().partition(b"\n")[2]  # Less its banner.
        assert fill(ws, text) == theirs
        # Autoconf itself would pass over every line of this one.
        assert fill(ws, text.replace("\n", "\r\n").encode("utf-8-sig")) == theirs


def test_it_writes_what_meson_writes(ws):
    templates = [random_template(seed, MESON_LINES) for seed in range(TEMPLATES)]
    values = ", ".join(
        f"'{name}': '''{value}x'''.substring(0, -1)" for name, value in DEFINED.items()
    )
    script = f"project('a')\nvalues = {{{values}}}\n"
    for number, text in enumerate(templates):
        ws.write({f"{number}.in": text})
        script += (
            f"configure_file(input: '{number}.in', output: '{number}.h', configuration: values)\n"
        )
    ws.write({"meson.build": script})
    meson = (sys.executable, "-m", "mesonbuild.mesonmain")
    ws.run(*meson, "setup", "--backend=none", "out", PYTHONPATH=str(packages.meson()))
    for number, text in enumerate(templates):
        theirs = (ws.root / f"out/{number}.h").read_text()
        # Meson alone goes on to fill a value that looks like a reference.
        theirs = theirs.replace("#define N14 0\n", "#define N14 @N1@\n")
        assert fill(ws, text).decode().splitlines() == theirs.splitlines()


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("\n#cmakedefine N1 @MOON@", "t.in:2: nothing accounts for MOON"),
        ("#cmakedefine01 MOON", "t.in:1: nothing accounts for MOON"),
        ("\n\n#undef MOON", "t.in:3: nothing accounts for MOON"),
        ("#mesondefine MOON", "t.in:1: nothing accounts for MOON"),
        ("#mesondefine N0 1", "takes one name"),
        ("${${N0}}", "only CMake can follow"),
        ("$ENV{HOME}", "only CMake can follow"),
        ("#undef N0\n".encode("utf-16"), "save it as UTF-8"),
        ("#undef N0\r#undef N1\r", "bare CR"),
    ],
)
@pytest.mark.quick
def test_a_line_that_it_cannot_account_for_fails_with_its_place(ws, template, words):
    assert words in fill(ws, template, code=1)
