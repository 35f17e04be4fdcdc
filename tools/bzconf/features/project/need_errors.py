"""What is said of a dependency that is missing, or that was taken with a doubt."""

from collections.abc import Collection, Iterator, Mapping

from bzconf.answers.answers import Origin
from bzconf.base.errors import Impossible, Malformed, Missing
from bzconf.base.paths import PROJECT_FILE
from bzconf.dependencies import known
from bzconf.dependencies.resolve import Result
from bzconf.engine import searching
from bzconf.engine.selection import Selection
from bzconf.workspace.project.model import PYTHON_PACKAGES, Need


def refuse_missing(
    selection: Selection, results: Mapping[str, Result], on: Collection[str]
) -> None:
    """Raises if a required one is missing, naming them all. `on` are the settings that match."""
    request, missing = selection.request, []
    for need in request.project.needs:
        stated = searching.wish(request, need.name)
        if need.when and need.when not in on:
            continue
        if need.required and stated.value is False:
            is_saved = stated.origin == Origin.SAVED
            raise Malformed(
                f"the project requires {need.name}, which is turned off (from {stated.source}).",
                f"pass --unset {need.name}." if is_saved else "leave it on.",
            )
        if (need.required or stated.value) and results[need.name].is_missing:
            missing.append(need)
    if not missing:
        return
    names = ", ".join(need.name for need in missing)
    details = [
        f"{need.name}: {miss.rstrip('.')}."
        for need in missing
        for miss in results[need.name].misses
    ]
    fixes = dict.fromkeys(_fix(selection, need, results[need.name]) for need in missing)
    # Another compiler may do better only with something that is there and failed its proof.
    is_absent = any(not results[need.name].verdict for need in missing)
    of_python = all(need.known_as in ("python", *PYTHON_PACKAGES) for need in missing)
    raise (Missing if is_absent else Impossible)(
        f"the required {'dependencies' if missing[1:] else 'dependency'} {names} "
        f"{'are' if missing[1:] else 'is'} missing, or cannot be used.",
        "; ".join(fixes) + ".",
        details=details,
        option="python" if of_python else None,
    )


def _fix(selection: Selection, need: Need, result: Result) -> str:
    stated, name = searching.wish(selection.request, need.name), need.name
    if isinstance(stated.value, str) and not (result.broken and result.fix):
        return f"correct the prefix of {name} (from {stated.source}), or pass --with {name}=auto"
    advice = (result.fix if result.broken else "") or need.help.rstrip(".") or result.fix
    if not advice and need.known_as in known.KNOWN:
        advice = known.KNOWN[need.known_as].fix
    if not advice and result.refused:
        advice = f"repair that install of {name}, or take another with --with {name}=PREFIX"
    if not advice:
        what = f"{name} {need.version}".strip() + ("" if need.program else " with its headers")
        advice = f"install {what}{' and its archive' * need.static}, or pass --with {name}=PREFIX"
    return advice if need.required else f"{advice}, or pass --without {name}"


def warnings(
    selection: Selection, results: Mapping[str, Result], on: Collection[str]
) -> Iterator[str]:
    for need in selection.request.project.needs:
        result = results.get(need.name, Result())
        if need.when and need.when not in on:
            continue
        if result.broken and not result.is_missing:
            place = result.dependency.location if result.dependency else need.fallback
            yield f"{need.name} is taken from {place}, since {result.broken[0].rstrip('.')}."
        if result.unfit:
            names, reason = ", ".join(result.unfit), next(iter(result.unfit.values()))
            yield (
                f"{need.name} rules out the config{'s' if len(result.unfit) > 1 else ''} {names}: "
                f"it {reason.rstrip('.')}."
            )
        if result.doubt:
            yield f"{result.doubt}. Fix: in {PROJECT_FILE}, give it a `header` that you use."


def unfit_configs(results: Mapping[str, Result]) -> dict[str, str]:
    """Each config under which one of these dependencies fails, with the reason."""
    return {
        config: f"under it, the dependency {name} {reason}"
        for name, result in results.items()
        for config, reason in result.unfit.items()
    }
