"""Flags that a library hands to its users in a file, which gcc and clang read as `@FILE`.

Bazel hands on macros and include folders but no other compiler flag, so an include folder of that
form carries them. And Bazel 6 splits a linker flag at its spaces.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from bzconf.base.paths import LOCAL

COPTS, LINKOPTS = "copts.flags", "linkopts.flags"
RULE = {"passed_flags.bzl": "toolchain/templates/passed_flags.bzl"}


class Passed(NamedTuple):
    files: dict[str, str]  # Only those that are needed.
    linkopts: tuple[str, ...]  # Those that remain for the target itself.


def of(copts: Sequence[str], linkopts: Sequence[str]) -> Passed:
    files = {}
    if copts:  # The first word is the folder that `-iquote` takes. It exists, and has no header.
        files[COPTS] = _text([LOCAL, *copts])
    if all(re.fullmatch(r"[\w/.+@,=:-]*", word, re.ASCII) for word in linkopts):
        return Passed(files, tuple(linkopts))
    # The linker itself reads that file: Bazel 6 would put a bare `@FILE` ahead of the objects.
    for_linker, for_driver, words = [], [], iter(linkopts)
    for word in words:
        if word == "-Xlinker":
            for_linker.append(next(words, ""))
        elif word.startswith("-Wl,"):
            for_linker += word.split(",")[1:]
        elif word.startswith(("/", "-l", "-L")) and not word.startswith("-LIBPATH:"):
            for_linker.append(word)
        else:
            for_driver.append(word)
    return Passed(files | ({LINKOPTS: _text(for_linker)} if for_linker else {}), tuple(for_driver))


def _text(words: Sequence[str]) -> str:
    return "".join('"' + re.sub(r'(["\\])', r"\\\1", word) + '"\n' for word in words)
