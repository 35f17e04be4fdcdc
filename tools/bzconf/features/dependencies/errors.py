"""What is said of a dependency that is missing, or that was taken with a doubt."""

from collections.abc import Iterator, Mapping

from bzconf.answers.answers import Origin
from bzconf.base.errors import Impossible, Malformed, Missing
from bzconf.base.paths import PROJECT_FILE
from bzconf.engine import library_wishes
from bzconf.engine.selection import Selection
from bzconf.libraries import known
from bzconf.libraries.resolve import Result
from bzconf.workspace.project.model import PYTHON_PACKAGES, Need


def refuse_missing(selection: Selection, results: Mapping[str, Result]) -> None:
    """Raises if a required one is missing, naming them all."""
    request, on, missing = selection.request, selection.settings, []
    for need in request.project.needs:
        stated = library_wishes.wish(request, need.name)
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
    stated, name = library_wishes.wish(selection.request, need.name), need.name
    if isinstance(stated.value, str) and not (result.broken and result.fix):
        return f"correct the prefix of {name} (from {stated.source}), or pass --with {name}=auto"
    environment, help_text = selection.request.host.environment, need.help.rstrip(".")
    if environment and not result.refused and not result.fix:  # The help is for a system.
        help_text = environment.how_to_add(f"the package that has {name} {need.version}".strip())
    advice = (result.fix if result.broken else "") or help_text or result.fix
    if not advice and need.known_as in known.KNOWN:
        advice = known.KNOWN[need.known_as].fix
    if not advice and result.refused:
        advice = f"repair that install of {name}, or take another with --with {name}=PREFIX"
    if not advice and result.missing_tool and (result.missing_tool != "cmake" or not need.known_as):
        advice = f"install {result.missing_tool}, by which {name} is found"
    if not advice:
        what = f"{name} {need.version}".strip() + ("" if need.program else " with its headers")
        advice = f"install {what}{' and its archive' * need.static}, or pass --with {name}=PREFIX"
    return advice if need.required else f"{advice}, or pass --without {name}"


def warnings(selection: Selection, results: Mapping[str, Result]) -> Iterator[str]:
    request, on = selection.request, selection.settings
    stated = [
        (n.name, n.when, library_wishes.wish(request, n.name), None) for n in request.project.needs
    ]
    yield from request.unmet(stated, on)
    for need in request.project.needs:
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
