"""Words in an rc file. These are not the shell's rules: a backslash escapes in any quotes."""

import re
from collections.abc import Iterable, Iterator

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
