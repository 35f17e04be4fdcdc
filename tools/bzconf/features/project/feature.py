"""The project's options, checks and dependencies as a feature."""

from collections.abc import Iterator, Mapping, Sequence

from bzconf.answers.answers import Answer, Origin
from bzconf.answers.option import Option
from bzconf.base.errors import Malformed, suggest
from bzconf.engine.feature import Feature, Question, only
from bzconf.engine.records import Contribution, Line
from bzconf.engine.request import Request, Trial
from bzconf.engine.selection import Choice, Selection
from bzconf.features.project import options
from bzconf.workspace import settings


def given_lines(request: Request) -> Iterator[Line]:
    on = request.matching_settings([request.facts.machine.os], ())
    for option in request.project.own_options:
        yield from options.added_lines(option, request, on, None)


def rc_answers(request: Request) -> Mapping[str, Answer]:
    """The workspace's rc files may set an option through its Bazel flag."""
    project = request.project
    by_flag = {project.flag("", o.identifier, "")[2:-1]: o for o in project.own_options}
    packages = (f"{settings.FLAGS}:", *(f"{m.repo}{settings.FLAGS}:" for m in project.modules))
    found = {}
    for flag in request.given.applied:
        if not flag.line.number or not flag.name.startswith(packages):
            continue
        if option := by_flag.get(flag.name):
            as_text = option._replace(kind=option.kind.replace("path", "string"))
            try:
                value = as_text.parse(flag.value, request.workspace)
            except Malformed as error:
                raise Malformed(f"{flag.line.place}: {error.cause}", error.fix) from None
            found[option.key] = Answer(value, Origin.RC_FILE, flag.line.place)
        elif ":_" not in flag.name:
            raise Malformed(f"{flag.cited} sets no option.", suggest(flag.name, by_flag))
    return found


def question(option: Option, request: Request, outlook: Selection | None) -> Question | None:
    return Question() if request.project.need("python") else None


def _nothing(selection: Selection) -> Contribution:
    keys = ("options", "checks", "dependencies", "locations", "modules")
    return Contribution(json={key: {} for key in keys})


def choices(trial: Trial) -> Sequence[Choice]:
    """A project that declares nothing is spared the import of every finder."""
    project = trial.request.project
    if not project.items and not project.modules:
        return only(_nothing)(trial)
    from bzconf.features.project.choice import ProjectChoice

    return [ProjectChoice()]


FEATURE = Feature(choices, given_lines, rc_answers, question)
