"""The answers that are kept between runs."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import yaml

from bzconf.base import yamlfile
from bzconf.base.errors import Malformed
from bzconf.base.yamlfile import Node

Raw = str | Sequence[str]

FORMAT = 1
_HEADER = "# Saved by bzconf. Change them with flags, `--unset NAME` or `--fresh`.\n"


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        """YAML takes these signs for line breaks, unless double quotes escape them."""
        has_break = any(sign in value for sign in "\x85\u2028\u2029")
        return super().represent_scalar(tag, value, '"' if has_break else style)


class Saved(NamedTuple):
    """Built-in and project options are kept apart, so that a later built-in cannot take a name."""

    profile: str | None
    answers: dict[str, Raw]
    options: dict[str, Raw]

    @classmethod
    def nothing(cls) -> "Saved":
        return cls(None, {}, {})

    def without(self, names: Iterable[str]) -> "Saved":
        gone = set(names)
        answers, options = ({k: v for k, v in s.items() if k not in gone} for s in self[1:])
        return Saved(None if "profile" in gone else self.profile, answers, options)

    def text(self) -> str:
        answers, options = (dict(sorted(part.items())) for part in (self.answers, self.options))
        parts = {"version": FORMAT, "profile": self.profile, "answers": answers, "options": options}
        data = {name: part for name, part in parts.items() if part}
        return _HEADER + yaml.dump(
            data, None, _Dumper, sort_keys=False, allow_unicode=True, width=10_000
        )


def read(workspace: Path, name: str, *, fresh: bool) -> Saved:
    """The saved answers. With `fresh` there are none, but a newer format is still refused."""
    if not os.path.lexists(workspace / name):
        return Saved.nothing()
    try:
        root = yamlfile.load(workspace / name, name, FORMAT)
        return Saved.nothing() if fresh else _from_node(root)
    except Malformed as error:
        if fresh:
            return Saved.nothing()
        raise Malformed(
            f"the saved answers are damaged: {error.cause}",
            f"correct the file ({error.fix.rstrip('.')}), or start again with --fresh.",
        ) from None


def _from_node(root: Node) -> Saved:
    fields = root.fields(("version", "profile", "answers", "options"))
    if "version" not in fields:
        raise root.error("the version line is missing.", f"add `version: {FORMAT}`.")
    answers, options = {}, {}
    if "answers" in fields:
        pairs = fields["answers"].pairs()  # One that is unknown may be a newer bzconf's.
        answers = {yamlfile.spelling(key.text()): value for key, value in pairs if not value.empty}
    if "options" in fields:
        options = {yamlfile.spelling(key.text()): value for key, value in fields["options"].pairs()}
    return Saved(
        fields["profile"].text() if "profile" in fields else None,
        {name: node.texts() for name, node in answers.items()},
        {name: node.texts() for name, node in options.items()},
    )
