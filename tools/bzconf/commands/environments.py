"""Which environment a run uses. A project that has none is spared the import of all the rest."""

import copy
import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from bzconf import features
from bzconf.answers import resolve
from bzconf.answers.answers import Answers, Origin
from bzconf.answers.resolve import Inputs
from bzconf.base.errors import Change, Fix, Impossible
from bzconf.base.paths import ANSWERS, PROJECT_FILE
from bzconf.machine.host import Host
from bzconf.state import saved
from bzconf.workspace import bazel_version

if TYPE_CHECKING:
    from bzconf.workspace.project.model import Project


def host_for(inputs: Inputs, project: "Project", host: Host) -> Host:
    """`host` with its environment, and with that environment's Bazel if PATH has none."""
    answers = _early_answers(inputs, project)
    stated, section = answers["environment"], project.environment
    if stated.value == "locked" and not section and stated.origin != Origin.SAVED:
        raise Impossible(
            f"{PROJECT_FILE} has no `environment` to lock{answers.source_note('environment')}.",
            Fix("add one, or ", Change("environment", "system"), "."),
        )
    if not section and stated.value in (None, "locked", "system"):
        return host
    from bzconf.environment import opening

    host = copy.copy(host)
    if stated.value in (None, "locked") and section:
        host.environment = opening.locked(host, inputs.workspace, section)
    elif stated.value != "system":
        host.environment = opening.in_folder(host, str(stated.value), answers.text("cc"))
    if not bazel_version.find(host):
        host.spare_bazel = opening.bazel(host, inputs.workspace, section)
    return host


def _early_answers(inputs: Inputs, project: "Project") -> Answers:
    """Those that decide where the compilers are sought, which starts ahead of all else."""
    options = [option for option in project.builtin_options if option.key in ("environment", "cc")]
    before = saved.read(inputs.workspace, ANSWERS, fresh=inputs.fresh)
    before = before.without(name.lstrip("-").lower() for name in inputs.unset)
    return resolve.resolve(options, inputs, before, project.defaults, project.profiles)


def without_system_tools(inputs: Inputs, host: Host) -> Inputs:
    """In an environment, neither CC nor a tool that a person once accepted names the system's."""
    if not host.environment:
        return inputs
    tools = [option for option in features.builtins().options if option.names_tool]
    variables = {name for option in tools for name in option.ambient_variables}
    names = {option.name for option in tools}
    return dataclasses.replace(
        inputs,
        env={name: value for name, value in inputs.env.items() if name not in variables},
        accepted={name: value for name, value in inputs.accepted.items() if name not in names},
    )


def bazel_for(workspace: Path | None, env: Mapping[str, str]) -> str:
    """PATH's Bazel, or else that of the project's environment."""
    host = Host(env)
    found = bazel_version.find(host)
    if not found and workspace:
        from bzconf.environment import opening
        from bzconf.workspace.project import loader

        section = loader.load(workspace, features.builtins()).environment
        found = opening.bazel(host, workspace, section)
    if not found:
        raise Impossible(
            "Bazel was not found on PATH.",
            "install Bazelisk, or Bazel 6 or later; or name bazel among the `packages` of the "
            "project's `environment`.",
        )
    return found
