"""`install`: builds the targets that the project lists, and puts them in a prefix or an archive."""

import contextlib
import dataclasses
import functools
import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from bzconf import features, upstream
from bzconf.answers.resolve import Inputs
from bzconf.base.errors import BzconfError, Impossible, Malformed
from bzconf.base.paths import PROJECT_FILE
from bzconf.commands import build, build_results, replay
from bzconf.commands.build import Tell
from bzconf.shipping import destinations, finishing, layout, module_identity, targets
from bzconf.shipping.prefix import Prefix
from bzconf.shipping.targets import Build, BuildFailed, Configured
from bzconf.shipping.tree import Tree
from bzconf.workspace.project import loader
from bzconf.workspace.project.model import Project
from bzconf.workspace.project.shipped import Shipped

if TYPE_CHECKING:
    from bzconf.shipping.needs import SystemNeeds
    from bzconf.shipping.relocation import Policy


class Order(NamedTuple):
    """It has a prefix, below any DESTDIR, or else an archive."""

    prefix: Prefix | None
    archive: Path | None
    bundle: bool
    strip: bool
    dry_run: bool

    @property
    def destination(self) -> str:
        return self.prefix.path if self.prefix else str(self.archive)


class Installed(NamedTuple):
    tree: Tree
    changed: Sequence[str]
    needs: "SystemNeeds | None"


def install(inputs: Inputs, bazel: str, order: Order, tell: Tell) -> Installed:
    project = loader.load(inputs.workspace, features.builtins())
    if not project.install:
        raise Malformed(
            f"{PROJECT_FILE} lists nothing to install.",
            'add a section such as `install: {bin: ["//app"]}`.',
        )
    date = destinations.source_date(inputs.env) if order.archive else 0
    try:
        with (
            targets.alone(inputs.workspace),
            built(inputs, bazel, project.install, tell) as done,
            tempfile.TemporaryDirectory(prefix="bzconf-") as staging,
        ):
            bundled = _bundle_folder(done, project) if order.bundle else None
            tree = _lay_out(done, project, bundled)
            tell([f"Preparing {len(tree.items)} files for {order.destination}."], ())
            policy = functools.partial(_policy, bundled)
            needs = finishing.finish(
                tree, done, Path(staging), inputs.env, policy, strip=order.strip
            )
            changed = [*tree.items]
            if order.prefix:
                changed = order.prefix.install(tree, dry_run=order.dry_run)
            elif order.archive and not order.dry_run:
                destinations.to_archive(tree, order.archive, date)
    except BzconfError as error:
        error.footer = error.footer or "Nothing was installed."
        raise
    return Installed(tree, changed, needs)


def _bundle_folder(done: Build, project: Project) -> str:
    """In `lib` itself, a copy would hide the system's library from every other program."""
    first = os.path.basename(done.targets[project.install[0].label].name)
    return f"lib/{module_identity.name(done.configured.workspace) or first}.libs"


def _policy(bundled: str | None) -> "Policy":
    from bzconf.shipping import relocation

    return relocation.for_prefix(bundled)


def _lay_out(done: Build, project: Project, bundled: str | None) -> Tree:
    tree = Tree()
    with_headers = [entry for entry in project.install if done.targets[entry.label].library]
    for entry in (entry for entry in project.install if entry not in with_headers):
        if entry.pkg_config or entry.cmake:
            raise Malformed(
                f"{entry.place}: {entry.label} is no library, so it has no package to name.",
                "remove `pkg-config` and `cmake` from that entry.",
            )
        layout.add_files(tree, done, entry)
    if with_headers:
        from bzconf.shipping import libraries

        standard = done.configured.plan.get("cxx") or project.cxx
        libraries.add(tree, done, with_headers, standard, bundled)
    layout.refuse_lost_runfiles(tree, done, project.install)
    return tree


@contextlib.contextmanager
def built(
    inputs: Inputs,
    bazel: str,
    entries: Sequence[Shipped],
    tell: Tell,
    flags: Sequence[str] = (),
    *,
    is_isolated: bool = False,
) -> Iterator[Build]:
    """The optimised targets of `entries`. `flags` are for Bazel. The caller is `alone`.

    A build that `is_isolated` owes nothing to the saved configuration.
    """
    inputs = dataclasses.replace(inputs, configs=("opt",))
    with contextlib.ExitStack() as stack:
        configured = stack.enter_context(_configured(inputs, bazel, tell, is_isolated))
        if is_isolated and (inputs.cwd / "PKG-INFO").exists():  # An unpacked sdist is soon removed.
            configured = stack.enter_context(targets.with_throwaway_outputs(configured))
        try:
            yield targets.build(configured, [entry.label for entry in entries], flags)
        except BuildFailed as failure:
            known = build_results.diagnose(failure.events)
            raise (Impossible(known.cause, known.fix) if known else failure) from None


@contextlib.contextmanager
def _configured(inputs: Inputs, bazel: str, tell: Tell, is_isolated: bool) -> Iterator[Configured]:
    if upstream.last_used(inputs.workspace):
        raise Impossible(
            "this workspace is configured by a stand-in for its own script, which ships nothing.",
            "use that project's own targets for its wheels.",
        )
    if not inputs.profile and not is_isolated:
        yield Configured(inputs.workspace, bazel, build.configure_if_stale(inputs, tell).json)
        return
    if not is_isolated:
        inputs, warnings = replay.replay(inputs)
        tell((), warnings)
    with build.for_one_build(inputs, tell, is_isolated=is_isolated) as (report, startup):
        yield Configured(inputs.workspace, bazel, report.json, startup)
