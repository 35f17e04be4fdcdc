"""Reads `bzconf.yaml`."""

import dataclasses
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePath

import bzconf
from bzconf.answers.option import Option, absolute
from bzconf.base import yamlfile
from bzconf.base.errors import Impossible, Malformed, suggest
from bzconf.base.paths import PROJECT_FILE
from bzconf.base.version import Requirement, Version
from bzconf.base.yamlfile import Node
from bzconf.state.cache import digest, fingerprint
from bzconf.workspace.project import checks, environment, keys, names, needs, presets, shipped
from bzconf.workspace.project.model import (
    FORMAT,
    STANDARDS,
    BuiltIns,
    Check,
    Limit,
    Module,
    Need,
    Project,
    Template,
)
from bzconf.workspace.project.options import one_line, one_of, read_option, variable_name, word_list
from bzconf.workspace.project.sections import read_header, read_listed

_NOT_CONFIGURING = ("version", "install")  # These sections have no bearing on a build.
_READ: dict[tuple[Path, str], tuple[Project, dict[str, Node]]] = {}
_NOTHING = Node(PROJECT_FILE, 1, "", empty=True)


def load(
    workspace: Path,
    builtin: BuiltIns,
    unwritten: Mapping[str, bytes] = {},
    modules: Sequence[Module] = (),
) -> Project:
    """The workspace's project file, joined with `modules`. With no file, it asks for nothing."""
    if PROJECT_FILE in unwritten:
        root = yamlfile.parse(unwritten[PROJECT_FILE].decode(), PROJECT_FILE, FORMAT)
        project, sections = _declared(root, workspace, builtin, bzconf.__version__)
    elif os.path.lexists(workspace / PROJECT_FILE):
        project, sections = _own_file(workspace, builtin)
    else:
        return Project(builtin.options, digest=_digest({}, bzconf.__version__))
    if modules:
        from bzconf.workspace.project import graph

        project = graph.joined(project, modules)
    reading = _reading(project, workspace, builtin)
    defaults = presets.read_defaults(sections["defaults"], sections["options"], reading)
    return project._replace(
        defaults=project.defaults.under(defaults),
        profiles=presets.read_profiles(sections["profiles"], reading),
    )


def _own_file(workspace: Path, builtin: BuiltIns) -> tuple[Project, dict[str, Node]]:
    """The command line needs it before the run does. It is read again only if it has changed."""
    key = (workspace, fingerprint(str(workspace / PROJECT_FILE)))
    if key not in _READ:
        root = yamlfile.load(workspace / PROJECT_FILE, PROJECT_FILE, FORMAT)
        _READ[key] = _declared(root, workspace, builtin, bzconf.__version__)
    return _READ[key]


def load_module(folder: Path, name: str, builtin: BuiltIns, writer: str) -> Project:
    """A module's own file. `writer` is the version of bzconf that its digest is for."""
    if not os.path.lexists(folder / PROJECT_FILE):
        return Project(builtin.options, digest=_digest({}, writer))
    root = yamlfile.load(folder / PROJECT_FILE, f"@{name}//{PROJECT_FILE}", FORMAT)
    project, sections = _declared(root, folder, builtin, writer)
    ignored = []
    if stated := [key.text() for key, _ in sections["defaults"].pairs()]:
        ignored.append(f"its defaults for {', '.join(stated)}")
    if project.environment:
        ignored.append("its environment")
    if project.templates:
        ignored.append("its templates")
    if adding := [option.name for option in project.own_options if option.bazelrc]:
        ignored.append(f"the bazelrc of {', '.join(adding)}")
    reading = _reading(project, folder, builtin)
    defaults = presets.read_defaults(_NOTHING, sections["options"], reading)
    return project._replace(defaults=defaults, ignored=tuple(ignored))


def _reading(project: Project, folder: Path, builtin: BuiltIns) -> presets.Reading:
    visible = {option.name: option for option in project.options if not option.shadowed}
    lacks_modules = bool(project.listed and not project.modules)
    return presets.Reading(visible, builtin.config_answers, folder, project.options, lacks_modules)


def _declared(
    root: Node, workspace: Path, builtin: BuiltIns, writer: str
) -> tuple[Project, dict[str, Node]]:
    """The project without its defaults and profiles, and each section of its file."""
    _check_bzconf(root)
    # Keys such as `x-common` only hold anchors.
    pairs = [(k, v) for k, v in root.pairs() if not k.text().startswith(("x-", ".", "_"))]
    found = dataclasses.replace(root, value=pairs, kind="mapping").fields(keys.TOP)
    sections = {name: found.get(name, _NOTHING) for name in keys.TOP}

    options = [(key, read_option(key, body)) for key, body in sections["options"].pairs()]
    items: list[tuple[Node, names.Item]] = [*options, *checks.read_sections(sections)]
    items += needs.read_section(sections["dependencies"])
    header = read_header(sections["header"])
    taken = names.reserved()
    for key, item in items:
        names.claim(taken, key, item)
    names.claim_macros(header, items, builtin.settings)

    requires = sections["requires"].fields((*builtin.limits, "cxx", "bzconf"))
    requires.pop("bzconf", None)
    own_options = tuple(_anchored(option, workspace) for _, option in options)
    builtin_options = names.shadow(builtin.options, own_options)
    older = _variables(sections["variables"], [*builtin_options, *own_options], taken)
    project = Project(
        builtin_options=tuple(older.get(option.key, option) for option in builtin_options),
        cxx=_standard(requires.pop("cxx", None)),
        requires={
            name: _requirement(builtin.limits[name], node) for name, node in requires.items()
        },
        own_options=tuple(older.get(option.key, option) for option in own_options),
        checks=tuple(item for _, item in items if isinstance(item, Check)),
        needs=tuple(item for _, item in items if isinstance(item, Need)),
        settings=names.nested_settings(items, builtin.settings),
        templates=_templates(sections["templates"]),
        install=shipped.read_section(sections["install"]),
        header=header,
        environment=environment.read_section(sections["environment"]),
        unused=_unused(found.get("uses"), builtin.optional),
        digest=_digest(found, writer),
        has_file=True,
        has_check_rules=bool(found.keys() & {"checks", "have", "check-defaults"}),
        listed=read_listed(sections["modules"]),
    )
    return project, sections


def _check_bzconf(root: Node) -> None:
    """This comes ahead of every other key, since a newer project may have keys that are unknown."""
    sections = [value for key, value in root.pairs() if key.text() == "requires"]
    for key, node in (pair for section in sections for pair in section.pairs()):
        if key.text() == "bzconf" and not node.empty:
            wanted, ours = _requirement(Limit(""), node), Version.find(bzconf.__version__) or ()
            if not wanted.allows(ours):
                is_too_old = any(
                    sign in (">", ">=", "==") and ours < v for sign, v in wanted.clauses
                )
                raise Impossible(
                    f"{node.place}: the project requires bzconf {wanted}, and this is {ours}.",
                    "upgrade bzconf." if is_too_old else f"install bzconf {wanted}.",
                )


def _unused(node: Node | None, optional: tuple[str, ...]) -> frozenset[str]:
    if node is None:
        return frozenset()
    with node.blamed():
        return frozenset(optional).difference(read_uses(word_list(node), optional))


def read_uses(words: Iterable[str], optional: tuple[str, ...]) -> list[str]:
    """The features that `uses` or `--uses` names, in bzconf's order."""
    names = {name for word in words for name in word.lower().replace(",", " ").split()}
    for name in names.difference(optional, ["none", "all"]):
        raise Malformed(f"`uses` cannot have {name[:60]!r}.", suggest(name, optional))
    return [name for name in optional if name in names or "all" in names]


def _digest(sections: Mapping[str, Node], writer: str) -> str:
    """It is the same whatever the layout, the comments, the `help` and the order of keys."""

    def plain(node: Node, depth: int) -> object:
        if node.kind != "mapping":
            is_list = node.kind == "list"
            return [plain(item, depth) for item in node.items()] if is_list else node.value
        pairs = [(yamlfile.spelling(k.text()), plain(v, depth + 1)) for k, v in node.pairs()]
        if depth != 1:  # The order of options and dependencies counts.
            return pairs or ""
        return sorted(pair for pair in pairs if pair[0] != "help") or ""

    meant = {
        name: plain(node, 0) for name, node in sections.items() if name not in _NOT_CONFIGURING
    }
    return digest(writer, sorted(meant.items()))


def _variables(node: Node, options: list[Option], taken: dict[str, str]) -> dict[str, Option]:
    """The options that `variables` gives an older variable, by their keys."""
    visible = {option.name: option for option in options if not option.shadowed}
    changed: dict[str, Option] = {}
    for key, value in node.pairs():
        variable, name = (
            variable_name(key, key.text()),
            yamlfile.spelling(one_line(value).lstrip("-")),
        )
        if name not in visible:
            raise value.error(f"there is no option {name[:60]!r}.", suggest(name, visible))
        option = changed.get(visible[name].key, visible[name])
        holder = taken.get(f"variable {variable}")
        if holder and variable not in option.ambient_variables:
            raise key.error(f"the variable {variable} belongs to {holder}.", "choose another.")
        changed[option.key] = option._replace(own_variables=(*option.own_variables, variable))
    return changed


def _anchored(option: Option, workspace: Path) -> Option:
    """`default_help` keeps a path's default as written."""
    if option.kind == "path" and option.default:
        return option._replace(default=absolute(str(option.default), workspace))
    return option


def _standard(node: Node | None) -> str | None:
    if node is None:
        return None
    word = node.text().lower().lstrip(">= ").removeprefix("c++")
    return one_of(dataclasses.replace(node, value=word), STANDARDS, "")


def _requirement(limit: Limit, node: Node) -> Requirement:
    texts = node.texts()
    with node.blamed():
        return limit.parse(texts if isinstance(texts, str) else ", ".join(texts))


def _templates(node: Node) -> tuple[Template, ...]:
    templates: dict[str, Template] = {}
    for key, value in node.pairs():
        source, output = (os.path.normpath(one_line(n).replace("\\", "/")) for n in (key, value))
        for path in (source, output):
            if os.path.isabs(path) or PurePath(path).parts[:1] in ((), ("..",)):
                raise key.error(
                    f"{path!r} is not a file inside the workspace.",
                    "write `TEMPLATE: OUTPUT`, with paths from the workspace's top folder.",
                )
        if output in templates or output == source:
            raise key.error(f"{output} would be overwritten.", "give each template its own output.")
        templates[output] = Template(source, output, key.place)
    return tuple(templates.values())
