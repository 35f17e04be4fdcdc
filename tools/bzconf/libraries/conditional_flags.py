"""Hands a library's flags to some compiles alone, although every compile gets the same words."""

import re
from collections.abc import Sequence

# These are for C++ alone even where a description does not say so. gcc warns of them in C.
FOR_CXX = re.compile(
    r"-f(no-)?(rtti|coroutines.*|concepts.*|permissive|char8_t|aligned-new|sized-deallocation"
    r"|threadsafe-statics|operator-names|(template|constexpr)-.*|strict-enums)"
)
_HEADER, _SPECS = "include-flags/forced.h", "include-flags/cxx.specs"
# nvcc's last step compiles text that has the forced headers in it already.
_UNLESS_PREPROCESSED = "#if defined(__CUDACC__) || !defined(__CUDA_ARCH__)"


def guarded(
    flags: Sequence[str], cxx_flags: Sequence[str], family: str, folder: str
) -> tuple[list[str], dict[str, str]]:
    """The words for every source, and the text of each file that they name below `folder`.

    Forced headers, and the macros of `cxx_flags`, go into one header that has the conditions. gcc
    takes the other `cxx_flags` from a spec file for its C++ front end. clang has no such file, but
    ignores C++'s own flags in C.
    """
    lines, copts = _as_directives(flags, with_macros=False)
    cxx_lines, others = _as_directives(cxx_flags, with_macros=True)
    texts = {}
    if lines or cxx_lines:
        lines = [_UNLESS_PREPROCESSED, *lines, "#ifdef __cplusplus", *cxx_lines, "#endif", "#endif"]
        texts[_HEADER] = "".join(f"{line}\n" for line in lines)
        # Bazel searches its root for such a header too, but a direct proof must be told to.
        copts += ["-iquote", ".", "-include", f"{folder}/{_HEADER}"]
    if others and family == "gcc":
        texts[_SPECS] = "*cc1plus:\n+ " + " ".join(others).replace("%", "%%") + "\n\n"
        return [*copts, f"-specs={folder}/{_SPECS}"], texts
    return [*copts, *others], texts


def _as_directives(flags: Sequence[str], *, with_macros: bool) -> tuple[list[str], list[str]]:
    """The preprocessor's lines that stand for some of the flags, and the other flags."""
    lines, others, words = [], [], iter(flags)
    for word in words:
        if word == "-include":
            lines.append(f'#include "{next(words, "")}"')
        elif word.startswith("-D") and with_macros:
            name, has_value, value = word[2:].partition("=")
            lines.append(f"#define {name} {value if has_value else 1}")
        elif word.startswith("-U") and with_macros:
            lines.append(f"#undef {word[2:]}")
        else:
            others.append(word)
    return lines, others
