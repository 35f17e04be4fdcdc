"""Version numbers, and requirements such as `>=12.2, <13`."""

import operator
import re
from typing import NamedTuple

from bzconf.base.errors import Malformed

_NUMBER = r"[0-9]{1,9}(?:\.[0-9]{1,9})*"
_CLAUSE = re.compile(rf"[\s,]*(>=|<=|==|!=|>|<|=|)\s*v?({_NUMBER})(\.[x*]|\+|)(?=[\s,]|$)[\s,]*")
_COMPARE = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
}


class Version(tuple[int, ...]):
    """Dotted numbers that compare as a tuple."""

    __slots__ = ()

    @classmethod
    def find(cls, text: str) -> "Version | None":
        """The first version number in `text`."""
        match = re.search(_NUMBER, text)
        return cls(map(int, match[0].split("."))) if match else None

    @property
    def major(self) -> int:
        return self[0]

    def __str__(self) -> str:
        return ".".join(map(str, self))


class Requirement(NamedTuple):
    """Comparisons that must all hold. Each looks at as many numbers as it names."""

    clauses: tuple[tuple[str, Version], ...] = ()

    @classmethod
    def parse(cls, text: str) -> "Requirement":
        clauses: list[tuple[str, Version]] = []
        position = 0
        while position < len(text) or not clauses:
            match = _CLAUSE.match(text, position)
            if not match:
                raise Malformed(
                    f"{text!r} is not a version requirement.",
                    'write it like ">=12.2" or ">=11, <15".',
                )
            bare = "==" if match[3].startswith(".") else ">="
            sign = {"": bare, "=": "=="}.get(match[1], match[1])
            clauses.append((sign, Version(map(int, match[2].split(".")))))
            position = match.end()
        return cls(tuple(clauses))

    def allows(self, version: tuple[int, ...]) -> bool:
        return all(
            _COMPARE[sign]((*version, *(0,) * len(bound))[: len(bound)], bound)
            for sign, bound in self.clauses
        )

    def joined(self, other: "Requirement") -> "Requirement":
        return Requirement(tuple(dict.fromkeys((*self.clauses, *other.clauses))))

    @property
    def can_be_met(self) -> bool:
        """The lowest version that fits is 0, a bound, or the one that follows a bound."""
        bounds = [bound for _, bound in self.clauses]
        following = [(*bound[:-1], bound[-1] + 1) for bound in bounds]
        return any(map(self.allows, [(0,), *bounds, *following]))

    def __str__(self) -> str:
        return ", ".join(f"{sign}{bound}" for sign, bound in self.clauses)
