"""What the build backend does: a wheel, an editable wheel, an sdist, or their metadata alone."""

import os
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bzconf import features
from bzconf.answers.option import Raw
from bzconf.answers.resolve import Inputs
from bzconf.base import paths
from bzconf.base.errors import Impossible, Malformed, suggest
from bzconf.base.yamlfile import spelling
from bzconf.commands import install
from bzconf.commands.build import Tell
from bzconf.machine.host import Host
from bzconf.shipping import destinations, finishing, layout, pyproject, sources, wheel_file
from bzconf.shipping.pyproject import PythonProject
from bzconf.shipping.targets import Build
from bzconf.shipping.tree import Tree
from bzconf.workspace.project import loader

Settings = Mapping[str, str | Sequence[str]]  # What `pip install -C NAME=VALUE` gives.


def _project() -> tuple[PythonProject, Path]:
    """A frontend runs the backend in the project's folder. Gives the workspace too."""
    workspace = paths.locate(None)
    return pyproject.read(Path.cwd(), workspace), workspace


def write_metadata(folder: Path) -> str:
    project, tree = _project()[0], Tree()
    wheel_file.add_metadata(tree, project)
    destinations.to_prefix(tree, os.path.abspath(folder), list(tree.items))
    return f"{project.stem}.dist-info"


def write_sdist(folder: Path) -> str:
    project, workspace = _project()
    if project.folder != workspace:
        raise Impossible(
            f"an sdist of {project.folder} would lack the rest of the workspace {workspace}.",
            f"move {pyproject.FILE} to the workspace's top folder, or build the wheel alone.",
        )
    name, tree = f"{project.stem}.tar.gz", sources.sdist(project, Host(os.environ))
    destinations.to_archive(tree, folder / name, destinations.source_date(os.environ))
    return name


def write_wheel(folder: Path, settings: Settings, bazel: str, tell: Tell, *, editable: bool) -> str:
    from bzconf.shipping.wheel_libraries import WheelLibraries

    (project, workspace), tree = _project(), Tree()
    date = destinations.source_date(os.environ)
    inputs = _inputs(project, workspace, settings)
    (wheel_file.add_import_hook if editable else sources.add_packages)(tree, project)
    wheel_file.add_metadata(tree, project)
    if not project.targets and not any(item.is_binary for _, item in tree):
        return wheel_file.write(tree, project, wheel_file.PURE, folder, date)
    with (
        install.built(inputs, bazel, project.targets, tell, apart=True) as done,
        tempfile.TemporaryDirectory(prefix="bzconf-") as staging,
    ):
        plan = done.configured.plan
        _refuse_another_python(plan)
        _add_targets(tree, done, project)
        libraries = WheelLibraries(project, plan, Path(staging), Host(os.environ))
        needs = finishing.finish(tree, done, Path(staging), os.environ, libraries.policy)
        tag = wheel_file.tag(tree, plan)
        name = wheel_file.write(tree, project, tag, folder, date, libraries.from_other_wheels)
    lines = [f"Copied {item.origin}, whose licence applies." for _, item in tree if item.is_bundled]
    lines += [f"Wrote {name}.", *([str(needs)] if needs else [])]
    tell(lines, [*tree.warnings, *libraries.warnings()])
    return name


def _refuse_another_python(plan: Mapping[str, Any]) -> None:
    program = plan["locations"].get("python", {}).get("program")
    if program and program != sys.executable:
        raise Impossible(
            f"the wheel would be built for {program}, and {sys.executable} is to use it.",
            "run the build with the Python that you want, and state no other.",
        )


def _add_targets(tree: Tree, done: Build, project: PythonProject) -> None:
    for entry in project.targets:
        target = done.targets[entry.label]
        if target.library and not target.files:
            raise Impossible(
                f"{entry.place}: {entry.label} is a static library, which Python cannot load.",
                "name a python_extension, or a shared library that depends on it.",
            )
        layout.add_files(tree, done, entry)
    layout.refuse_lost_runfiles(tree, done, project.targets)


def _inputs(project: PythonProject, workspace: Path, settings: Settings) -> Inputs:
    """Each setting is a flag of `bzconf`, with or without its dashes."""
    options = loader.load(workspace, features.builtins()).options
    known = {option.name: option for option in options if not option.shadowed}
    flags: dict[str, Raw] = {}
    for key, value in settings.items():
        name = spelling(key.strip().lstrip("-"))
        option = known.get(name) or known.get(name.removeprefix("no-"))
        if option and option.kind == "bool" and not value:  # As in `-C no-cuda=`.
            flags[option.name] = str(name == option.name).lower()
        elif name in known or name == "profile":
            is_one_of_many = isinstance(value, str) and (name == "profile" or known[name].is_list)
            flags[name] = [str(value)] if is_one_of_many else value
        else:
            raise Malformed(f"the config setting {key!r} is no option.", suggest(name, known))
    profile = flags.pop("profile")[-1] if "profile" in flags else project.profile
    for name, usual in (("python", sys.executable), ("offer", "none")):
        if not known[name].from_project:
            flags.setdefault(name, usual)
    return Inputs(
        workspace,
        dict(os.environ),
        flags,
        project.folder,
        profile,
        wheel_defaults={} if "machine" in flags else {"cpu": "baseline"},
    )
