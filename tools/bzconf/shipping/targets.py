"""Has Bazel build the targets that are shipped, and reads what it says of them."""

import contextlib
import json
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bzconf.base import process
from bzconf.base.errors import Impossible
from bzconf.base.paths import LOCAL
from bzconf.base.render import starlark, static
from bzconf.base.version import Version
from bzconf.bazel.events import Events
from bzconf.bazel.invoke import Invocation, invoke
from bzconf.shipping import module_identity
from bzconf.state import transaction
from bzconf.workspace import modules

_FOLDER = f"{LOCAL}/shipping"
_FLAGS = (
    *("--config=opt", "--compilation_mode=opt"),  # A project's own `opt` may not set the mode.
    # A project may ship its private targets, and need not hear of that.
    *("--nocheck_visibility", f"--output_filter=^(?!@*//{_FOLDER}:)"),
    *("--output_groups=+_shipped", "--remote_download_outputs=all", "--build"),
    *("--build_tag_filters=", "--nobuild_tests_only", "--show_result=0"),
    *("--experimental_convenience_symlinks=ignore", "--nobuild_event_json_file_path_conversion"),
)
_SHUTDOWN_SECONDS = 60
_FIRST_WITH_PREFIX_MAPS = {"gcc": 8, "clang": 10}


class Configured(NamedTuple):
    """A workspace that is ready to build."""

    workspace: Path
    bazel: str
    plan: Mapping[str, Any]  # The JSON plan.
    startup: Sequence[str] = ()  # The flags with which Bazel reads this configuration.


class Header(NamedTuple):
    path: str  # From the execution root, as all paths here are.
    name: str  # From the top of its repository.
    is_public: bool


class Link(NamedTuple):
    """What one library below a target adds to its users' links."""

    flags: Sequence[str]
    files: Sequence[tuple[str, str]]  # Those that the flags may name, as a Target has its own.
    package: str | None  # The machine package, if the library is this machine's.


class Library(NamedTuple):
    headers: Sequence[Header]
    include_folders: Sequence[str]
    defines: Sequence[str]
    public_packages: Sequence[str]  # The machine packages whose headers its users see.
    shared_libraries: Sequence[str]  # Those of the workspace that its users link too.
    links: Sequence[Link] = ()
    archive: str | None = None
    whole_archive: str | None = None  # The code that is marked `alwayslink`.


class Target(NamedTuple):
    name: str
    package: str
    repository: str  # Its folder below the output base. The workspace's own targets have none.
    runfiles: Mapping[str, str | None]  # Paths by their names. An empty file has none.
    files: Sequence[tuple[str, str]] = ()  # Each path, with that from the top of its repository.
    is_program: bool = False
    library: Library | None = None  # It is a shared one if the target has a file.


class Build(NamedTuple):
    configured: Configured
    targets: Mapping[str, Target]  # By label.
    exec_root: str
    copts: Sequence[str]  # Those of the whole build.
    linkopts: Sequence[str]
    strip: str

    def path(self, relative: str) -> str:
        return os.path.join(self.exec_root, relative)

    @property
    def output_base(self) -> Path:
        return Path(self.exec_root).parents[1].resolve()

    @property
    def own_folders(self) -> tuple[str, str]:
        """Nothing that is shipped may depend on these."""
        return f"{self.configured.workspace}/", f"{self.output_base}/"

    def version_of(self, target: Target) -> str:
        """That of the module which the target is a part of, as its upstream has it."""
        workspace = self.configured.workspace
        folder = self.output_base / target.repository if target.repository else workspace
        return module_identity.REGISTRY_SUFFIX.sub("", module_identity.version(folder)) or "0"

    def is_own(self, path: str) -> bool:
        return os.path.realpath(path).startswith(self.own_folders)


class BuildFailed(Impossible):
    def __init__(self, events: Events) -> None:
        super().__init__(
            "Bazel could not build what is to be shipped.", "correct what it reports above."
        )
        self.events = events


@contextlib.contextmanager
def alone(workspace: Path) -> Iterator[None]:
    """Another shipment waits for this one, so the configuration and the outputs stay put."""
    (workspace / _FOLDER).mkdir(parents=True, exist_ok=True)
    with transaction.in_use(workspace / _FOLDER):
        yield


def build(configured: Configured, labels: Sequence[str], flags: Sequence[str]) -> Build:
    labels = list(dict.fromkeys(labels))
    events = _run_bazel(configured, configured.workspace / _FOLDER, labels, flags)
    said = json.loads(os.fsdecode(events.outputs["shipment.json"].read_bytes()))
    targets = dict(zip(labels, map(_target, said.pop("targets")), strict=True))
    return Build(configured, targets, events.exec_root, **said)


@contextlib.contextmanager
def with_throwaway_outputs(configured: Configured) -> Iterator[Configured]:
    """With an output base that is removed afterwards, and a server that is stopped."""
    with tempfile.TemporaryDirectory(prefix="bzconf-", ignore_cleanup_errors=True) as folder:
        startup = [*configured.startup, f"--output_base={folder}"]
        try:
            yield configured._replace(startup=startup)
        finally:
            stop = [configured.bazel, *startup, "shutdown"]
            process.run(stop, timeout=_SHUTDOWN_SECONDS, cwd=configured.workspace)


def _run_bazel(
    configured: Configured, folder: Path, labels: Sequence[str], flags: Sequence[str]
) -> Events:
    rule = static("shipping/static/shipment.bzl", modules.read(configured.workspace).repos)
    (folder / "shipment.bzl").write_text(rule, encoding="utf-8")
    (folder / "BUILD").write_text(
        'load(":shipment.bzl", "shipment")\n\n'
        'shipment(name = "shipment", tags = ["manual"], testonly = True, '
        f"targets = {starlark(labels)})\n",
        encoding="utf-8",
    )
    arguments = [*_FLAGS, *_naming_flags(configured), *flags, f"//{_FOLDER}:shipment"]
    call = Invocation(configured.bazel, "build", arguments, configured.workspace, True)
    try:
        finished = invoke(call, configured.startup)
    finally:
        (folder / "BUILD").unlink()  # Its labels would break `bazel query` once they are gone.
    if finished.interrupted:
        raise KeyboardInterrupt
    if finished.exit_code:
        raise BuildFailed(finished.events)
    return finished.events


def _naming_flags(configured: Configured) -> list[str]:
    """These keep the folders of Bazel and bzconf out of `__FILE__`.

    They change every compile, so the outputs get a folder of their own.
    """
    compiler, family = configured.plan["cc"], configured.plan["cpu"]["family"]
    version = Version.find(compiler["version"])
    if not version or version.major < _FIRST_WITH_PREFIX_MAPS[compiler["family"]]:
        return []
    suffix = f"shipped-{family}"
    cpu = "k8" if os.uname().machine == "x86_64" else os.uname().machine
    with_headers = {path.parent.name for path in configured.workspace.glob(f"{LOCAL}/*/include*")}
    folders = ["bazel-out", f"bazel-out/{cpu}-opt-{suffix}/bin"]
    folders += [f"{LOCAL}/{name}" for name in sorted(with_headers)]
    return [f"--platform_suffix={suffix}", *(f"--copt=-fmacro-prefix-map={f}/=" for f in folders)]


def _target(said: dict[str, Any]) -> Target:
    if library := said.get("library"):
        library["headers"] = [Header(*header) for header in library["headers"]]
        library["links"] = [Link(**link) for link in library.get("links", ())]
        said["library"] = Library(**library)
    return Target(**said)
