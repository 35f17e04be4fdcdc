"""Reads the `defaults` and `profiles` sections."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from bzconf.answers.option import Option, Value
from bzconf.answers.resolve import Preset
from bzconf.errors import suggest
from bzconf.model import remote
from bzconf.project import keys
from bzconf.project.options import one_line, word_list
from bzconf.yamlfile import Node, spelling

# A config that only stands for an answer is that answer, so that it is proved and reported.
_AS_ANSWERS: dict[str, dict[str, Value]] = {
    **{name: {"cpu": name} for name in ("baseline", "avx", "avx2", "avx512", "native")},
    **{name: {"cpu": "avx"} for name in ("avx_linux", "avx_win")},
    **{name: {"cc": name} for name in ("gcc", "clang")},
    "cuda": {"cuda": True},
    "cuda_clang": {"cuda": True, "cuda-compiler": "clang"},
    "nocuda": {"cuda": False},
}


def read_defaults(node: Node, options: Sequence[Option], workspace: Path) -> Preset:
    by_name = {option.name: option for option in options}
    return _preset(node.fields({*keys.PRESET, *by_name}), by_name, workspace)


def read_profiles(node: Node, options: Sequence[Option], workspace: Path) -> dict[str, Preset]:
    by_name = {option.name: option for option in options}
    valid = {*keys.PROFILE, *by_name}
    bodies = {}
    for key, body in node.pairs():
        if not re.fullmatch(r"\w[\w.+-]{0,63}", key.text(), re.ASCII):
            raise key.error(
                f"{key.text()[:70]!r} cannot be the name of a profile.",
                "use letters, digits, _, - and dots.",
            )
        bodies[spelling(key.text())] = (key.text(), body.fields(valid))
    own = {name: _preset(fields, by_name, workspace) for name, (_, fields) in bodies.items()}
    profiles = {}
    for name, (title, fields) in bodies.items():
        chain = [name]
        while parent := bodies[chain[-1]][1].get("extends"):
            chain.append(spelling(parent.text()))
            if chain[-1] not in bodies:
                fix = suggest(parent.text(), [title for title, _ in bodies.values()])
                raise parent.error(f"there is no profile {parent.text()!r} to extend.", fix)
            if chain[-1] in chain[:-1] or len(chain) > 50:
                cause = f"`extends` goes in a circle, or over 50 deep: {' -> '.join(chain[:6])}."
                raise parent.error(cause, "remove one `extends`.")
        profiles[title] = Preset(
            {key: value for link in reversed(chain) for key, value in own[link].values.items()},
            next((own[link].configs for link in chain if own[link].configs is not None), None),
            one_line(fields.get("help")),
        )
    return profiles


def _preset(fields: dict[str, Node], options: Mapping[str, Option], workspace: Path) -> Preset:
    configs = word_list(fields.get("configs"))
    values = {key: value for name in configs for key, value in _AS_ANSWERS.get(name, {}).items()}
    for name, node in fields.items():
        if name not in options:
            continue
        with node.blamed():
            value = options[name].parse(node.texts(), workspace)
        if values.setdefault(name, value) != value:
            raise node.error(f"{name} contradicts `configs`.", "keep one of the two.")
        is_url = name in ("remote-cache", "remote-executor")
        if is_url and value and remote.parse(str(value)).credential:
            raise node.error(
                f"{name} holds a credential, and this file is meant to be committed.",
                f"take it out, and give the whole URL in {options[name].variables[0]}.",
            )
    rest = tuple(name for name in configs if name not in _AS_ANSWERS)
    return Preset(values, rest if "configs" in fields else None)
