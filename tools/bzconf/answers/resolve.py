"""Applies the order of precedence, and works out what to save."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bzconf.answers import module_options, wishes
from bzconf.answers.answers import Answer, Answers, Lost, Origin, Preset
from bzconf.answers.option import CONTROLS, Option, Raw, Value, show
from bzconf.base.errors import Malformed, redact, suggest
from bzconf.base.paths import PROJECT_FILE
from bzconf.base.yamlfile import spelling
from bzconf.state.saved import Saved

_CONTROL_VARIABLES = tuple(f"BZCONF_{name.upper().replace('-', '_')}" for name in CONTROLS)


@dataclass(frozen=True)
class Inputs:
    """What one run was given."""

    workspace: Path
    env: Mapping[str, str]
    flags: Mapping[str, Raw] = field(default_factory=dict)
    cwd: Path = Path()
    profile: str | None = None
    fresh: bool = False
    unset: tuple[str, ...] = ()
    replayed: bool = False  # `env` stands in for the last run's.
    configs: tuple[str, ...] = ()  # Those that a build names, which must be on offer.
    passed: tuple[str, ...] = ()  # Those of Bazel's arguments that this run is to follow.
    wheel_defaults: Mapping[str, Value] = field(default_factory=dict)  # Below the project's.
    accepted: Mapping[str, Value] = field(default_factory=dict)  # Tools that a person has seen.
    unwritten: Mapping[str, bytes] = field(default_factory=dict)  # What `init` would add first.


def resolve(
    options: Sequence[Option],
    inputs: Inputs,
    saved: Saved,
    defaults: Preset,
    profiles: Mapping[str, Preset],
) -> Answers:
    named = inputs.profile or inputs.env.get("BZCONF_PROFILE") or None
    name = known_profile(named or saved.profile, profiles, saved=not named)
    profile = profiles[name] if name else Preset({})
    presets = (
        (profile, Origin.PROFILE if named else Origin.SAVED_PROFILE, f"profile {name}"),
        (defaults, Origin.PROJECT, PROJECT_FILE),
        (Preset(inputs.wheel_defaults), Origin.PROJECT, "the defaults for a wheel"),
        (Preset(inputs.accepted), Origin.PROJECT, "what you accepted"),
    )
    answers = {}
    lost: list[Lost] = []
    wished = [*_wishes(options, inputs), *_set_for_modules(options, inputs)]
    for option in options:
        if option.key in (*wishes.LISTS, module_options.LIST):
            continue
        given = [
            *(answer for key, answer in wished if key == option.key),
            *_given(option, inputs, saved),
            *(
                Answer(preset.values[option.key], origin, source)
                for preset, origin, source in presets
                if option.key in preset.values
            ),
        ]
        if given:
            winner, *losers = sorted(given, key=lambda answer: answer.origin)
            answers[option.key] = winner
            lost += _lost(option, winner, losers)
    configs = profile.configs if profile.configs is not None else defaults.configs
    return Answers({o.key: o for o in options}, answers, name, configs or (), tuple(lost))


def _wishes(options: Sequence[Option], inputs: Inputs) -> Iterator[tuple[str, Answer]]:
    lists = [option for option in options if option.key in wishes.LISTS and not option.shadowed]
    for origin in (Origin.FLAG, Origin.VARIABLE):
        found: dict[str, dict[str, Value]] = {name: {} for name in wishes.LISTS}
        for option in lists:
            raws = {name: inputs.env.get(name) for name in option.variables}
            stated = {option.flag: inputs.flags.get(option.name)} if origin == Origin.FLAG else raws
            for source, raw in stated.items():
                found[option.name] |= wishes.read(option.name, raw or (), inputs.cwd, options)
                for key, value in found[option.name].items() if raw else ():
                    yield key, Answer(value, origin, source)
        wishes.combined(*found.values())


def _set_for_modules(options: Sequence[Option], inputs: Inputs) -> Iterator[tuple[str, Answer]]:
    for option in (o for o in options if o.key == module_options.LIST and not o.shadowed):
        stated = [(inputs.flags.get(option.name), Origin.FLAG, option.flag)]
        stated += [(inputs.env.get(name), Origin.VARIABLE, name) for name in option.variables]
        for raw, origin, source in stated:
            for key, value in module_options.read(raw or (), inputs.cwd, options).items():
                yield key, Answer(value, origin, source)


def _given(option: Option, inputs: Inputs, saved: Saved) -> Iterator[Answer]:
    raws: list[tuple[Raw, Origin, str]] = []
    if option.name in inputs.flags and not option.shadowed:
        raw = inputs.flags[option.name]
        negated = option.kind == "bool" and raw == "false"
        raws.append((raw, Origin.FLAG, f"--no-{option.name}" if negated else option.flag))
    for origin, names in (
        (Origin.VARIABLE, option.variables),
        (Origin.AMBIENT, [n for n in option.ambient_variables if n not in dict(option.dialects)]),
    ):
        raws += [(inputs.env[name], origin, name) for name in names if inputs.env.get(name)]
    for name, translate in option.dialects:
        if text := translate(inputs.env.get(name, "")):
            yield Answer(text, Origin.AMBIENT, name)
    if option.name in _section(saved, option):
        raws.append((_section(saved, option)[option.name], Origin.SAVED, "the saved answers"))
    for raw, origin, source in raws:
        try:
            value = option.parse(raw, inputs.workspace if origin == Origin.SAVED else inputs.cwd)
        except Malformed as error:
            if origin > min(other for _, other, _ in raws):
                continue  # A stronger value is the way to get past a bad one.
            fix = f"pass --unset {option.name}, or a new value." if origin == Origin.SAVED else ""
            cause = f"{error.cause.rstrip('.')} (from {source})."
            raise Malformed(cause, fix or error.fix, option=option.name) from None
        yield Answer(value, origin, source)


def _lost(option: Option, winner: Answer, losers: list[Answer]) -> Iterator[Lost]:
    for loser in losers:
        if loser.value != winner.value and loser.origin < Origin.PROJECT:
            won, beaten = (f"{redact(show(a.value))} (from {a.source})" for a in (winner, loser))
            yield Lost(option.key, loser.origin, f"{option.name} is {won}, not {beaten}.")


def known_profile(
    name: str | None, profiles: Mapping[str, Preset], saved: bool = False
) -> str | None:
    if name in (None, "auto") and name not in profiles:
        return None
    match = next((known for known in profiles if spelling(known) == spelling(name or "")), None)
    if not match:
        raise Malformed(
            f"{PROJECT_FILE} has no profile {name!r}{' (from the saved answers)' * saved}.",
            "pass --unset profile, or name another." if saved else suggest(name or "", profiles),
        )
    return match


def forget(saved: Saved, names: Sequence[str], options: Sequence[Option]) -> Saved:
    """Apply `--unset`."""
    known = {"profile", *(option.name for option in options), *saved.answers, *saved.options}
    wanted = [spelling(name.lstrip("-")).lower() for name in names]
    for name in list(wanted):
        wanted += wishes.meant_by(name, saved.options)
        if name == module_options.LIST:
            wanted += filter(module_options.is_of_module, saved.options)
        if name not in known and wishes.option_for(name).name not in known:
            raise Malformed(f"--unset: there is no option {name!r}.", suggest(name, known))
    return saved.without(wanted)


def to_save(answers: Answers, saved: Saved, workspace: Path) -> Saved:
    """The answers under which a run with no arguments gives this same configuration."""
    kept = Saved(answers.profile, dict(saved.answers), dict(saved.options))
    for key, answer in answers.given.items():
        option = answers.options[key]
        if answer.origin == Origin.PROFILE:
            _section(kept, option).pop(option.name, None)
        elif answer.origin <= Origin.VARIABLE:
            _section(kept, option)[option.name] = _as_saved(option, answer.value, workspace)
    return kept


def _section(saved: Saved, option: Option) -> dict[str, Raw]:
    return saved.options if option.from_project else saved.answers


def _as_saved(option: Option, value: Value, workspace: Path) -> Raw:
    """A path inside the workspace is kept relative, so that the workspace can be moved."""

    def text(item: object) -> str:
        if isinstance(item, bool):
            return str(item).lower()
        is_path = option.kind in ("path", "paths", "wish")
        inside = is_path and Path(str(item)).is_relative_to(workspace)
        return os.path.relpath(str(item), workspace) if inside else str(item)

    if isinstance(value, tuple):
        return [text(item) for item in value]
    return text("auto" if value is None else value)


def strays(options: Sequence[Option], inputs: Inputs, saved: Saved) -> Iterator[str]:
    """Warnings of variables and saved answers that belong to no option."""
    known = {*_CONTROL_VARIABLES, *(name for option in options for name in option.variables)}
    for name in sorted(inputs.env):
        if name.startswith("BZCONF_") and name not in known:
            yield f"the variable {name} belongs to no option; {suggest(name, known)}"
    builtin = {option.name for option in options if not option.from_project}
    for name in sorted(saved.answers.keys() - builtin):
        yield (
            f"this bzconf has no option {name}, so its saved answer is kept for a later one; "
            f"`--unset {name}` drops it. If it is misspelled, {suggest(name, builtin)}"
        )
    for name in sorted(saved.options.keys() - {o.name for o in options if o.from_project}):
        yield f"{PROJECT_FILE} has no option {name}; `--unset {name}` drops its saved answer."
