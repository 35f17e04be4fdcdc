"""What takes the place of a feature that a project's `uses` leaves out."""

from collections.abc import Iterator

from bzconf.answers.answers import Origin
from bzconf.base.errors import Malformed
from bzconf.base.paths import PROJECT_FILE
from bzconf.engine.feature import Feature, only
from bzconf.engine.records import Contribution, Decision, Provided
from bzconf.engine.request import Request, Trial
from bzconf.engine.selection import Choice, Selection


def feature(name: str) -> Feature:
    reason = f"the project does not use {name}"
    fix = f"add {name} to `uses` in {PROJECT_FILE}"

    def configure(selection: Selection) -> Contribution:
        request = selection.request
        declaration = request.declarations[name]
        provided = Provided()
        if request.project.needs:
            from bzconf.libraries.resolve import Result

            missing = Result(misses=(reason,), fix=fix)
            provided = Provided(dict.fromkeys(declaration.package.libraries, missing))
        return Contribution(
            provided=provided,
            left_out=dict.fromkeys(declaration.configs, f"{reason}; {fix}"),
            warnings=[
                f"{option}{request.answers.source_note(option)} is not used: {reason}."
                for option in _asked_for(request, name)
            ],
            decisions=[Decision(name, "off", f"`uses` in {PROJECT_FILE}")],
            json={key.partition(".")[0]: None for key in declaration.plan_names},
        )

    def choices(trial: Trial) -> list[Choice]:
        answers = trial.request.answers
        for option in _asked_for(trial.request, name):
            # A saved answer may be older than `uses`, so it only gets a warning.
            if answers[option].origin != Origin.SAVED:
                raise Malformed(
                    f"{option}{answers.source_note(option)} asks for {name}, but {reason}.",
                    f"{fix}.",
                )
        return list(only(configure)(trial))

    return Feature(choices, question=lambda option, request, outlook: None)


def _asked_for(request: Request, name: str) -> Iterator[str]:
    """The feature's options that have a value, other than "no" and a variable like CUDA_HOME."""
    for option in request.declarations[name].options:
        answer = request.answers[option.key]
        if answer.value and answer.origin not in (Origin.AMBIENT, Origin.DEFAULT):
            yield option.key
