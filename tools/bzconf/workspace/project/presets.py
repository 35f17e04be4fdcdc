"""Reads the `defaults` and `profiles` sections."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from bzconf.answers import module_options, wishes
from bzconf.answers.answers import Preset
from bzconf.answers.option import Option, Value
from bzconf.base.errors import suggest
from bzconf.base.triple import FAMILY_NAMES
from bzconf.base.yamlfile import Node, spelling
from bzconf.workspace.project import keys
from bzconf.workspace.project.options import one_line, word_list


class Reading(NamedTuple):
    """What the values of a preset are read with. `options` go by name."""

    options: Mapping[str, Option]
    config_answers: Mapping[str, Mapping[str, Value]]
    workspace: Path
    everything: Sequence[Option]  # With the dependencies' wishes, and the modules' options.
    lacks_modules: bool = False  # They are listed and not read yet, so no list can be understood.


def read_defaults(node: Node, options: Node, reading: Reading) -> Preset:
    """`options` is that section, where a `default` may go by the CPU's family too."""
    fields = {}
    for key, body in options.pairs():
        default = body.fields(keys.OPTION).get("default")
        if default and default.kind == "mapping":
            fields[spelling(key.text())] = default
    return _preset(fields | node.fields({*keys.PRESET, *reading.options}), reading)


def read_profiles(node: Node, reading: Reading) -> dict[str, Preset]:
    valid = {*keys.PROFILE, *reading.options}
    bodies = {}
    for key, body in node.pairs():
        if not re.fullmatch(r"\w[\w.+-]{0,63}", key.text(), re.ASCII):
            raise key.error(
                f"{key.text()[:70]!r} cannot be the name of a profile.",
                "use letters, digits, _, - and dots.",
            )
        bodies[spelling(key.text())] = (key.text(), body.fields(valid))
    own = {name: _preset(fields, reading) for name, (_, fields) in bodies.items()}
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
        values: dict[str, Value] = {}
        by_family: dict[str, Mapping[str, Value]] = {}
        for link in reversed(chain):
            values |= own[link].values
            by_family = {k: v for k, v in by_family.items() if k not in own[link].values}
            by_family |= own[link].by_family
        profiles[title] = Preset(
            values,
            next((own[link].configs for link in chain if own[link].configs is not None), None),
            one_line(fields.get("help")),
            by_family,
        )
    return profiles


def _preset(fields: dict[str, Node], reading: Reading) -> Preset:
    """A config that only stands for an answer is that answer, so that it is proved and reported."""
    configs = word_list(fields.get("configs"))
    values: dict[str, Value] = {}
    for config in configs:
        values.update(reading.config_answers.get(config, {}))
    by_family, wished = {}, dict[str, Value]()
    for name, node in fields.items():
        if not (option := reading.options.get(name)):
            continue
        if option.key in (*wishes.LISTS, module_options.LIST):
            with node.blamed():
                wished = wishes.combined(wished, _listed_values(name, node, reading))
            continue
        if node.kind == "mapping":
            by_family[option.key] = _by_family(option, node, reading.workspace)
            continue
        with node.blamed():
            value = option.parse(node.texts(), reading.workspace)
        if values.setdefault(option.key, value) != value:
            raise node.error(f"{name} contradicts `configs`.", "keep one of the two.")
        if option.is_url and value and "@" in urlsplit(str(value)).netloc:
            raise node.error(
                f"{name} holds a credential, and this file is meant to be committed.",
                f"take it out, and give the whole URL in {option.variables[0]}.",
            )
    rest = tuple(name for name in configs if name not in reading.config_answers)
    return Preset(values | wished, rest if "configs" in fields else None, by_family=by_family)


def _listed_values(name: str, node: Node, reading: Reading) -> dict[str, Value]:
    if reading.lacks_modules:
        return {}
    if name == module_options.LIST:
        return module_options.read(node.texts(), reading.workspace, reading.everything)
    return wishes.read(name, node.texts(), reading.workspace, reading.everything)


def _by_family(option: Option, node: Node, workspace: Path) -> dict[str, Value]:
    values, valid = {}, {**FAMILY_NAMES, "other": "other"}
    for key, value in node.pairs():
        family = valid.get(key.text().lower())
        if not family:
            fix = suggest(key.text(), set(valid.values()))
            raise key.error(f"{key.text()[:60]!r} is not a CPU family.", fix)
        if family in values:
            raise key.error(f"{family} has two values.", "keep one of the two.")
        with value.blamed():
            values[family] = option.parse(value.texts(), workspace)
    return values
