"""What the build backend does: a wheel, an editable wheel, an sdist, or their metadata alone."""

import os
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bzconf import features
from bzconf.answers.option import Raw, Value
from bzconf.answers.resolve import Inputs
from bzconf.base import paths
from bzconf.base.errors import Impossible, Malformed, suggest
from bzconf.base.yamlfile import spelling
from bzconf.commands import install
from bzconf.commands.build import Tell
from bzconf.shipping import (
    build_environment,
    destinations,
    finishing,
    layout,
    limited_api,
    pyproject,
    targets,
    wheel_file,
)
from bzconf.shipping.pyproject import PythonProject
from bzconf.shipping.sources import Sources
from bzconf.shipping.targets import Build
from bzconf.shipping.tree import Tree
from bzconf.workspace.project import loader

Settings = Mapping[str, str | Sequence[str]]  # What `pip install -C NAME=VALUE` gives.
_LOCAL_VERSION = "local-version"


def _project(settings: Settings) -> tuple[PythonProject, Path]:
    """A frontend runs the backend in the project's folder. Gives the workspace too."""
    workspace = paths.locate(None)
    label = _by_name(settings).get(_LOCAL_VERSION, "")
    label = label if isinstance(label, str) else label[-1]
    return pyproject.read(Path.cwd(), workspace, label.strip()), workspace


def _by_name(settings: Settings) -> Settings:
    """Each setting is a flag of `bzconf`, with or without its dashes."""
    return {spelling(key.strip().lstrip("-")): value for key, value in settings.items()}


def write_metadata(folder: Path, settings: Settings) -> str:
    project, tree = _project(settings)[0], Tree()
    wheel_file.add_metadata(tree, project)
    for path, item in tree:
        with destinations.replacing(folder / path) as file:
            file.write(item.read())
    return f"{project.stem}.dist-info"


def write_sdist(folder: Path, tell: Tell) -> str:
    """It takes no settings, not even a local version: they describe one build of the source."""
    project, workspace = _project({})
    if project.folder != workspace:
        raise Impossible(
            f"an sdist of {project.folder} would lack the rest of the workspace {workspace}.",
            f"move {pyproject.FILE} to the workspace's top folder, or build the wheel alone.",
        )
    name, tree = f"{project.stem}.tar.gz", Sources(project, workspace).sdist()
    destinations.to_archive(tree, folder / name, destinations.source_date(os.environ))
    tell((), tree.warnings)
    return name


def write_wheel(folder: Path, settings: Settings, bazel: str, tell: Tell, *, editable: bool) -> str:
    from bzconf.shipping.wheel_libraries import WheelLibraries

    (project, workspace), tree = _project(settings), Tree()
    date = destinations.source_date(os.environ)
    stated = _flags(workspace, settings)
    sources = None if editable else Sources(project, workspace)
    if sources:
        sources.add_packages(tree)
    else:
        wheel_file.add_import_hook(tree, project)
    wheel_file.add_metadata(tree, project)
    if not project.targets and not any(item.is_binary for _, item in tree):
        tell((), tree.warnings)
        return wheel_file.write(tree, project, wheel_file.PURE, folder, date, editable=editable)
    # A build id covers the run path as it was linked, which names a temporary environment.
    flags = ["--linkopt=-Wl,--build-id=none"]
    flags += limited_api.bazel_flags(project.abi3) if project.abi3 else []
    with (
        targets.alone(workspace),
        build_environment.steady(workspace) as python,
        install.built(
            _inputs(project, workspace, stated, python),
            bazel,
            project.targets,
            tell,
            flags,
            is_isolated=True,
        ) as done,
        tempfile.TemporaryDirectory(prefix="bzconf-") as staging,
    ):
        plan = done.configured.plan
        _refuse_another_python(plan, python)
        _add_targets(tree, done, project, sources)
        libraries = WheelLibraries(project, plan, Path(staging), editable=editable)
        needs = finishing.finish(
            tree, done, Path(staging), os.environ, libraries.policy, audit=not editable
        )
        if project.abi3:
            limited_api.check(tree, project.abi3)
        tag = wheel_file.tag(tree, plan, project.abi3, editable=editable)
        others = libraries.from_other_wheels
        name = wheel_file.write(tree, project, tag, folder, date, others, editable=editable)
    lines = [f"Copied {item.origin}, whose licence applies." for _, item in tree if item.is_bundled]
    tell([*lines, f"Wrote {name}.", *([str(needs)] if needs else [])], tree.warnings)
    return name


def _refuse_another_python(plan: Mapping[str, Any], python: str) -> None:
    program = plan["locations"].get("python", {}).get("program")
    if program and program not in (python, sys.executable):
        raise Impossible(
            f"the wheel would be built for {program}, and {sys.executable} is to use it.",
            "run the build with the Python that you want, and state no other.",
        )


def _add_targets(tree: Tree, done: Build, project: PythonProject, sources: Sources | None) -> None:
    before = set(tree.items)
    for entry in project.targets:
        target = done.targets[entry.label]
        if target.library and not target.files:
            raise Impossible(
                f"{entry.place}: {entry.label} is a static library, which Python cannot load.",
                "name a python_extension, or a shared library that depends on it.",
            )
        layout.add_files(tree, done, entry)
    layout.refuse_lost_runfiles(tree, done, project.targets)
    if sources:
        sources.refuse_ignored(tree, tree.items.keys() - before)


def _flags(workspace: Path, settings: Settings) -> dict[str, Raw]:
    options = loader.load(workspace, features.builtins()).options
    known = {option.name: option for option in options if not option.shadowed}
    flags: dict[str, Raw] = {}
    for name, value in _by_name(settings).items():
        option = known.get(name) or known.get(name.removeprefix("no-"))
        if option and option.kind == "bool" and not value:  # As in `-C no-cuda=`.
            flags[option.name] = str(name == option.name).lower()
        elif name in known or name == "profile":
            is_one_of_many = isinstance(value, str) and (name == "profile" or known[name].is_list)
            flags[name] = [str(value)] if is_one_of_many else value
        elif name != _LOCAL_VERSION:
            valid = [*known, _LOCAL_VERSION]
            raise Malformed(f"the config setting {name!r} is no option.", suggest(name, valid))
    return flags


def _inputs(project: PythonProject, workspace: Path, stated: dict[str, Raw], python: str) -> Inputs:
    options = loader.load(workspace, features.builtins()).options
    usual = {"python": python, "offer": "none"}
    taken = {option.name for option in options if option.from_project}
    flags: dict[str, Raw] = {name: value for name, value in usual.items() if name not in taken}
    defaults: dict[str, Value] = {} if "machine" in stated else {"cpu": "baseline"}
    if project.requires_nvcc and (root := build_environment.nvcc_root()):
        defaults["cuda-path"] = root
    return Inputs(
        workspace,
        dict(os.environ),
        flags | {name: value for name, value in stated.items() if name != "profile"},
        project.folder,
        stated["profile"][-1] if "profile" in stated else project.profile,
        wheel_defaults=defaults,
    )
