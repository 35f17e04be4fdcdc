"""Hands the workspace's compiler, CPU, GPUs and configs on to the packages of its modules."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial

from bzconf.base.errors import Finding, Impossible
from bzconf.base.paths import PROJECT_FILE
from bzconf.engine.feature import Feature, only
from bzconf.engine.records import Contribution, Decision, Line, Row, briefly
from bzconf.engine.selection import Selection
from bzconf.workspace import settings
from bzconf.workspace.project.model import Module, Project

# These flags hold one project's own answers, and no other package's.
_OF_ONE_PROJECT = ("_check_", "_library_", "_lines_", "_exceptions", "_project", "_proved_flags")


def configure(selection: Selection) -> Contribution:
    project = selection.request.project
    for finding in clashes(project):
        raise Impossible(*finding)
    lines = [
        Line(
            (settings.flag("_project", module.project.digest, module.repo),),
            f"The project file of the module {module.name} that this configuration is for.",
            module.name,
        )
        for module in project.modules
    ]
    titles = [_title(module) for module in project.modules]
    return Contribution(
        lines=lines,
        mirror=partial(_for_each_module, project.modules),
        decisions=list(map(_decision, project.modules)),
        summary=[Row("Modules", [briefly(titles)])],
    )


def _for_each_module(modules: Sequence[Module], flags: Sequence[str]) -> Iterator[str]:
    """Each of bzconf's own flags among `flags`, for every module whose package has it."""
    start = f"--{settings.FLAGS}:"
    for word in flags:
        name, _, value = word.removeprefix(start).partition("=")
        if not word.startswith(start) or name.startswith(_OF_ONE_PROJECT):
            continue
        for module in modules:
            is_unused = any(name.startswith(f"_{feature}") for feature in module.project.unused)
            if name in module.flags and not is_unused:
                yield settings.flag(name, value, module.repo)


def _title(module: Module) -> str:
    ignored = "; ".join(module.project.ignored)
    return f"{module.name} (ignored: {ignored})" if ignored else module.name


def _decision(module: Module) -> Decision:
    remarks = [f"it is in {module.folder}"]
    remarks += [f"ignored, since it is not the root: {what}" for what in module.project.ignored]
    return Decision(module.name, module.repo, f"`modules` in {PROJECT_FILE}", tuple(remarks))


def clashes(project: Project, unlisted: Mapping[str, str] = {}) -> Iterator[Finding]:
    """Where a header in format 2, which cannot tell, meets another of its path or its macros.

    `unlisted` has the header's path of each further module in that format.
    """
    blind = {f"the module {name}" for name in unlisted}
    blind |= {f"the module {one.name}" for one in project.modules if "_toolchains" not in one.flags}
    projects = {"this workspace": project}
    projects |= {f"the module {module.name}": module.project for module in project.modules}
    paths = {title: one.header.path for title, one in projects.items()}
    paths |= {f"the module {name}": path for name, path in unlisted.items()}
    titles = list(paths)
    for index, first in enumerate(titles):
        for second in titles[index + 1 :]:
            if not blind & {first, second}:
                continue
            if paths[first] == paths[second]:
                cause = f"both generate {paths[first]}, and a source that uses both gets only one"
            elif second in projects and (macros := _shared(projects[first], projects[second])):
                cause = f"both define {', '.join(sorted(macros)[:3])}, each for its own option"
            else:
                continue
            yield Finding(
                f"{first} and {second} {cause}.",
                f"give one of them `header: {{path: NAME/config.h, prefix: NAME_}}` in its "
                f"{PROJECT_FILE}, and use those in its sources; or use a release of that module "
                "in which this bzconf has run.",
            )


def _shared(one: Project, other: Project) -> Collection[str]:
    ours, theirs = (
        {project.header.macro(option.identifier) for option in project.own_options}
        for project in (one, other)
    )
    return ours & theirs


FEATURE = Feature(only(configure))
