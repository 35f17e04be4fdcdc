"""Words in an rc file. These are not the shell's rules: a backslash escapes in any quotes."""

import re
from collections.abc import Iterable, Iterator, Sequence

_WIDTH = 160
_BARE = re.compile(r"[\w@%+=:,./-]+", re.ASCII)
_PIECE = re.compile(
    r"""(?P<quote>["'])(?P<quoted>(?:\\.?|(?!\1)[^\\])*)\1?|\\.?|[\w=/-]+|.""", re.DOTALL
)


def quote(word: str) -> str:
    """Spell `word`, which has no line break, so that Bazel reads it back unchanged."""
    return word if _BARE.fullmatch(word) else '"' + re.sub(r'(["\\])', r"\\\1", word) + '"'


def comment(text: str) -> str:
    """A comment that stays on its line. One that ended in a backslash would swallow the next."""
    return "# " + " ".join(text.split()).rstrip("\\ ")


def split(line: str) -> list[str]:
    words: list[list[str]] = [[]]
    for match in _PIECE.finditer(line):
        if match[0] == "#":
            break
        if match[0] in " \t\r\n":
            words.append([])
        else:
            text = match["quoted"] if match["quote"] else match[0]
            words[-1].append(re.sub(r"\\(.?)", r"\1", text, flags=re.DOTALL))
    return [word for word in map("".join, words) if word]


def join(words: Iterable[str]) -> str:
    return " ".join(map(quote, words))


def wrapped(words: Sequence[str]) -> list[str]:
    """A line as several short ones, each with the same first word. Bazel joins them in order."""
    head, *flags = words
    groups: list[list[str]] = []
    for before, word in zip(["=", *flags], flags, strict=False):
        may_be_a_value = not word.startswith("-") or (before.startswith("-") and "=" not in before)
        if groups and may_be_a_value:
            groups[-1].append(word)
        else:
            groups.append([word])
    found: list[str] = []
    for group in map(join, groups):
        if found and len(found[-1]) + len(group) < _WIDTH:
            found[-1] += f" {group}"
        else:
            found.append(f"{quote(head)} {group}")
    return found


def wrapped_comment(text: str) -> list[str]:
    import textwrap

    parts = textwrap.wrap(text, _WIDTH - 2, break_long_words=False, break_on_hyphens=False)
    return list(map(comment, parts))


def lines(text: str) -> Iterator[tuple[int, list[str]]]:
    """The number and words of each line that has any, with continued lines joined."""
    start = 1
    pending: list[str] = []
    for number, line in enumerate([*text.replace("\r\n", "\n").split("\n"), ""], 1):
        if line.endswith("\\"):
            pending.append(line[:-1])
            continue
        if words := split("".join(pending) + line):
            yield start, words
        start, pending = number + 1, []
