"""`install`: builds the targets that the project lists, and puts them in a prefix or an archive."""

import contextlib
import dataclasses
import functools
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from bzconf import features, upstream
from bzconf.answers.resolve import Inputs
from bzconf.base.errors import BzconfError, Impossible, Malformed
from bzconf.base.paths import PROJECT_FILE
from bzconf.commands import build, build_failures, replay
from bzconf.commands.build import Tell
from bzconf.shipping import destinations, finishing, layout, targets
from bzconf.shipping.targets import Build, BuildFailed, Configured
from bzconf.shipping.tree import Tree
from bzconf.workspace.project import loader
from bzconf.workspace.project.model import Project
from bzconf.workspace.project.shipped import Shipped

if TYPE_CHECKING:
    from bzconf.shipping.needs import Needs
    from bzconf.shipping.relocation import Policy


class Order(NamedTuple):
    """It has a prefix, below any DESTDIR, or else an archive."""

    prefix: str | None
    archive: Path | None
    bundle: bool
    strip: bool
    dry_run: bool


class Installed(NamedTuple):
    tree: Tree
    changed: Sequence[str]
    needs: "Needs | None"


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
            built(inputs, bazel, project.install, tell) as done,
            tempfile.TemporaryDirectory(prefix="bzconf-") as staging,
        ):
            tree = _lay_out(done, project, order)
            tell([f"Preparing {len(tree.items)} files."], ())
            policy = functools.partial(_policy, order)
            needs = finishing.finish(
                tree, done, Path(staging), inputs.env, policy, strip=order.strip
            )
            changed = destinations.changes(tree, order.prefix) if order.prefix else [*tree.items]
            if not order.dry_run:
                tell([f"Writing {len(changed)} files to {order.prefix or order.archive}."], ())
                if order.prefix:
                    destinations.to_prefix(tree, order.prefix, changed)
                elif order.archive:
                    destinations.to_archive(tree, order.archive, date)
    except BzconfError as error:
        error.footer = error.footer or "Nothing was installed."
        raise
    return Installed(tree, changed, needs)


def _policy(order: Order) -> "Policy":
    from bzconf.shipping import relocation

    return relocation.for_prefix(bundle=order.bundle)


def _lay_out(done: Build, project: Project, order: Order) -> Tree:
    tree = Tree()
    with_headers = [entry for entry in project.install if done.targets[entry.label].library]
    for entry in project.install:
        if entry not in with_headers:
            layout.add_files(tree, done, entry)
    if with_headers:
        from bzconf.shipping import libraries

        standard = done.configured.plan.get("cxx") or project.cxx
        libraries.add(tree, done, with_headers, standard, bundle=order.bundle)
    layout.refuse_lost_runfiles(tree, done, project.install)
    return tree


@contextlib.contextmanager
def built(
    inputs: Inputs, bazel: str, entries: Sequence[Shipped], tell: Tell, *, apart: bool = False
) -> Iterator[Build]:
    """The optimised targets of `entries`.

    A build that is `apart` owes nothing to the saved configuration.
    """
    inputs = dataclasses.replace(inputs, configs=("opt",))
    with contextlib.ExitStack() as stack:
        configured = stack.enter_context(_configured(inputs, bazel, tell, apart))
        if apart and (inputs.cwd / "PKG-INFO").exists():  # An unpacked sdist is soon removed.
            configured = stack.enter_context(targets.with_throwaway_outputs(configured))
        # A build id covers the run path as it was linked, which names a temporary environment.
        flags = ["--linkopt=-Wl,--build-id=none"] if apart else []
        try:
            yield stack.enter_context(targets.built(configured, [e.label for e in entries], flags))
        except BuildFailed as failure:
            known = build_failures.diagnose(failure.events)
            raise (Impossible(known.cause, known.fix) if known else failure) from None


@contextlib.contextmanager
def _configured(inputs: Inputs, bazel: str, tell: Tell, apart: bool) -> Iterator[Configured]:
    if upstream.last_used(inputs.workspace):
        raise Impossible(
            "this workspace is configured by a stand-in for its own script, which ships nothing.",
            "use that project's own targets for its wheels.",
        )
    if not inputs.profile and not apart:
        yield Configured(inputs.workspace, bazel, build.configure_if_stale(inputs, tell).json)
        return
    if not apart:
        inputs, warnings = replay.replay(inputs)
        tell((), warnings)
    with build.for_one_build(inputs, tell, apart=apart) as (report, startup):
        yield Configured(inputs.workspace, bazel, report.json, startup)
