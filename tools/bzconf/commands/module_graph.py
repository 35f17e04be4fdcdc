"""Finds and reads the modules that a project lists, and those that they list in their turn."""

import os
import re
from collections import deque
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from bzconf import features
from bzconf.answers.option import Value, show
from bzconf.base.errors import Impossible, Malformed, suggest
from bzconf.base.paths import PACKAGE, PROJECT_FILE
from bzconf.base.yamlfile import spelling
from bzconf.bazel.repositories import Queried, Repositories, Repository
from bzconf.bazel.scratch import ScratchBazel, check_fetches
from bzconf.emit import committed
from bzconf.toolchain import workspace_files
from bzconf.toolchain.flags import FlagsInForce
from bzconf.workspace.modules import Modules
from bzconf.workspace.project import loader
from bzconf.workspace.project.model import Listed, Module, Project

# Bazel's words for a repository that a module, or a WORKSPACE file, does not declare.
_UNDECLARED = ("No repository visible as", "is not defined", "is not visible from")


class _Mention(NamedTuple):
    """An entry of `modules`, in the workspace's own file or in that of `parent`."""

    listed: Listed
    parent: Module | None = None
    depth: int = 0


class _Stated(NamedTuple):
    value: Value
    mention: _Mention


def repositories(workspace: Path, flags: FlagsInForce) -> Repositories:
    bazel = ScratchBazel(flags.bazel, workspace, flags.host.env)
    return Repositories(bazel, flags.written, flags.applied)


def read(root: Project, workspace: Path, flags: FlagsInForce, found: Modules) -> list[Module]:
    """Nearer modules come first. One that is reached in two ways is there once."""
    locator = _Locator(workspace, found, flags)
    modules: dict[str, Module] = {}  # By their real folders.
    stated: dict[str, dict[str, _Stated]] = {}
    mentions = deque(_Mention(listed) for listed in root.listed)
    while mentions:
        locator.ask_for_all(mentions)
        mention = mentions.popleft()
        if not (repository := locator.locate(mention)):
            continue
        key = os.path.realpath(repository.folder)
        if key not in modules:
            module = _read_module(mention.listed.name, repository, flags)
            _refuse_name_in_use(module, modules)
            modules[key], stated[key] = module, {}
            mentions += [_Mention(one, module, mention.depth + 1) for one in module.project.listed]
        _add_values(stated[key], modules[key], mention, workspace)
    return [
        module._replace(values={name: one.value for name, one in stated[key].items()})
        for key, module in modules.items()
    ]


def _read_module(name: str, repository: Repository, flags: FlagsInForce) -> Module:
    folder = repository.folder
    flags.host.cache.watch([folder / PROJECT_FILE, *committed.paths(folder)])
    package = committed.read(folder, name)
    real_folder = Path(os.path.realpath(folder))
    project = loader.load_module(real_folder, name, features.builtins(), str(package.version))
    if project.digest != package.digest:
        raise Impossible(
            f"the package of the module {name} was not made from the {PROJECT_FILE} beside it.",
            f"run `bzconf generate` in {real_folder}, or use a release that has both files.",
        )
    return Module(name, repository.repo, real_folder, project, package.flags)


def _refuse_name_in_use(module: Module, modules: Mapping[str, Module]) -> None:
    for other in modules.values():
        if other.identifier == module.identifier:
            raise Impossible(
                f"two modules are listed as {module.name}: {other.repo} and {module.repo}.",
                "have the build use one version of that module.",
            )


def _add_values(
    stated: dict[str, _Stated], module: Module, mention: _Mention, workspace: Path
) -> None:
    """The entry that is nearest to the workspace wins. Two that are as near must agree."""
    options = {option.name: option for option in module.project.own_options}
    for key, node in mention.listed.values.pairs():
        name = spelling(key.text())
        if name not in options:
            cause = f"the module {module.name} has no option {key.text()[:60]!r}."
            raise key.error(cause, suggest(name, options))
        if node.empty:
            continue
        base = mention.parent.folder if mention.parent else workspace
        with node.blamed():
            value = options[name].parse(node.texts(), base)
        first = stated.setdefault(name, _Stated(value, mention))
        if first.mention.depth == mention.depth and first.value != value:
            raise Impossible(
                f"{module.name}.{name} is {show(first.value)} at {first.mention.listed.place}, "
                f"and {show(value)} at {mention.listed.place}.",
                f"give this workspace a bazel_dep on {module.name}, and decide under its own "
                f"`modules`, as in `{module.name}: {{{name}: {show(value)}}}`.",
            )


class _Locator:
    """Bazel is asked once, and again only after a file or a flag that bears on it has changed."""

    def __init__(self, workspace: Path, found: Modules, flags: FlagsInForce) -> None:
        if not flags.bazel.path:
            raise Impossible(
                f"{PROJECT_FILE} lists modules, and Bazel, which knows where they are, was not "
                "found on PATH.",
                "install Bazelisk or Bazel.",
            )
        self._repositories = repositories(workspace, flags)
        self._inputs = workspace_files.behind(workspace, found, flags)
        self._found = found
        self._flags = flags
        self._next_depth = 0

    def ask_for_all(self, mentions: Sequence[_Mention]) -> None:
        """One query for all at the first one's depth. What it leaves open is asked for alone."""
        if mentions[0].depth < self._next_depth:
            return
        self._next_depth = mentions[0].depth + 1
        unknown = [one for one in mentions if self._flags.host.cache.get(self._key(one)) is None]
        if len(unknown) < 2:
            return
        found = self._repositories.holding(" + ".join(map(self._query, unknown))).repositories
        for mention in unknown:
            name = mention.listed.name
            names = (name, self._found.repo(name))
            own = [one for one in found if re.split("[~+]", one.repo.lstrip("@"))[0] in names]
            if len(own) == 1:
                self._keep(mention, own)

    def locate(self, mention: _Mention) -> Repository | None:
        """None for the workspace itself, and for what a module needs only for its own tests."""
        known = self._flags.host.cache.get(self._key(mention))
        if known is None:
            found = self._repositories.holding(self._query(mention))
            _refuse_failure(found, mention, self._found)
            known = self._keep(mention, found.repositories)
        return Repository(known[0][0], Path(known[0][1])) if known else None

    def _query(self, mention: _Mention) -> str:
        listed, parent = mention.listed, mention.parent
        if parent:  # Only its own package can name a repository as that module does.
            return f'labels(actual, "{parent.repo}//{PACKAGE}/deps:_module_{listed.name}")'
        return f'"@{self._found.repo(listed.name)}//{PACKAGE}:linux"'

    def _key(self, mention: _Mention) -> object:
        return "module", self._flags.bazel, self._repositories.rows, self._query(mention)

    def _keep(self, mention: _Mention, found: Sequence[Repository]) -> list[list[str]]:
        known = [[one.repo, str(one.folder)] for one in found]
        folders = [one.folder for one in (*found, mention.parent) if one]
        theirs = [f / name for f in folders for name in ("MODULE.bazel", f"{PACKAGE}/bazelrc")]
        self._flags.host.cache.put(self._key(mention), known, [*self._inputs, *map(str, theirs)])
        return known


def _refuse_failure(found: Queried, mention: _Mention, declared: Modules) -> None:
    listed, said = mention.listed, found.run.result.stderr
    if found.repositories or found.run.result.ok:
        return
    check_fetches(found.run)
    if mention.parent and _UNDECLARED[0] in said:  # It is a dev_dependency.
        return
    if any(words in said for words in _UNDECLARED):
        line = f'bazel_dep(name = "{listed.name}", version = ...) to MODULE.bazel'
        raise Malformed(
            f"{listed.place}: this workspace has no module or repository {listed.name}.",
            f"correct the name, or add {line if declared.bzlmod else 'it to WORKSPACE'}.",
        )
    if "BUILD file not found" in said:
        raise Malformed(
            f"{listed.place}: the module {listed.name} does not use bzconf: it has no {PACKAGE}.",
            "take it out of `modules`; or, if it is yours, run `bzconf generate` in it.",
        )
    raise Impossible(
        f"Bazel cannot tell where the module {listed.name} is.",
        "correct what Bazel reports.",
        details=found.run.errors[:3] or [found.run.result.complaint],
    )
