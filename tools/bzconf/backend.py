"""The build backend: `build-backend = "bzconf.backend"`. These are the hooks of PEP 517 and 660."""

import contextlib
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from bzconf.base import process
from bzconf.cli import bazel, output
from bzconf.shipping import prerequisites

_Settings = Mapping[str, str | Sequence[str]] | None


@contextlib.contextmanager
def _reporting() -> Iterator[None]:
    """A frontend shows what a backend printed, so a refusal ends with its fix and no traceback."""
    output.prepare()
    try:
        with prerequisites.importing():
            yield
    except Exception as fault:
        process.stop_all()
        output.fail(output.explained(fault), as_json=False)
        sys.exit(1)


def get_requires_for_build_wheel(config_settings: _Settings = None) -> list[str]:
    return prerequisites.requirements()


def get_requires_for_build_editable(config_settings: _Settings = None) -> list[str]:
    """An editable wheel is never manylinux, and each isolated build would install this anew."""
    return [line for line in prerequisites.requirements() if not line.startswith("auditwheel")]


get_requires_for_build_sdist = get_requires_for_build_wheel


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: _Settings = None
) -> str:
    with _reporting():
        from bzconf.commands import wheel

        return wheel.write_metadata(Path(metadata_directory), config_settings or {})


prepare_metadata_for_build_editable = prepare_metadata_for_build_wheel


def build_sdist(sdist_directory: str, config_settings: _Settings = None) -> str:
    with _reporting():
        from bzconf.commands import wheel

        return wheel.write_sdist(Path(sdist_directory), bazel.tell)


def build_wheel(
    wheel_directory: str, config_settings: _Settings = None, metadata_directory: str | None = None
) -> str:
    return _build(wheel_directory, config_settings, editable=False)


def build_editable(
    wheel_directory: str, config_settings: _Settings = None, metadata_directory: str | None = None
) -> str:
    return _build(wheel_directory, config_settings, editable=True)


def _build(folder: str, settings: _Settings, *, editable: bool) -> str:
    with _reporting():
        from bzconf.commands import wheel

        prerequisites.refuse_other_systems("building a wheel with bzconf")
        return wheel.write_wheel(
            Path(folder), settings or {}, bazel.find(), bazel.tell, editable=editable
        )
