"""All that py-rattler does: it solves, downloads, checks hashes and links."""

import asyncio
import contextlib
import re
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from bzconf.base.errors import Impossible, Malformed, NoVerdict
from bzconf.base.paths import LOCK_FILE, PROJECT_FILE
from bzconf.base.version import Requirement, Version
from bzconf.environment import mirrors
from bzconf.environment.lock_file import CHANNEL, Package
from bzconf.pin import libraries

_STEP = 100 << 20  # A download reports again after so many bytes.


def _rattler() -> Any:
    """It is large, so it is no requirement of bzconf's own."""
    wanted = Path(__file__).with_name("requirements.txt").read_text(encoding="utf-8").strip()
    found = [Version.find(one.version) for one in metadata.distributions(name="py-rattler")]
    if not found or not Requirement.parse(wanted.removeprefix("py-rattler")).allows(found[0] or ()):
        libraries.add("environment", wanted)
    import rattler

    return rattler


class Conda:
    """`cache` keeps the channel's index and the packages."""

    def __init__(self, env: Mapping[str, str], cache: Path) -> None:
        self._rattler, self._cache = _rattler(), cache
        settings = mirrors.read(env)
        with self._explaining("conda's or pixi's settings cannot be used."):
            self._config = self._rattler.Config.load_from_default_locations("pixi")
            for scheme, url in settings.proxies.items():
                self._config.set(f"proxy-config.{scheme}", url)
            if not self._config.tls_root_certs:  # A proxy's own certificate is among these.
                self._config.set("tls-root-certs", "system")
            self._channel = self._rattler.Channel(settings.channel)
            self._gateway = self._rattler.Gateway.from_config(self._config, cache_dir=cache)

    def solve(
        self, specs: Sequence[str], platform: str, system: Mapping[str, str], kept: Collection[str]
    ) -> dict[Package, list[str]]:
        """Each package, with the names that it depends on. `kept` are paths to keep if they fit."""
        rattler, platforms = self._rattler, [platform, "noarch"]
        virtual = [
            rattler.GenericVirtualPackage(
                rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
            )
            for name, version in system.items()
        ]

        async def solved() -> Any:
            names = [Package(path, "").part_of_path("name") for path in kept]
            known = await self._gateway.query([self._channel], platforms, names, recursive=False)
            return await rattler.solve(
                [self._channel],
                specs,
                gateway=self._gateway,
                platforms=platforms,
                virtual_packages=virtual,
                locked_packages=[one for group in known for one in group if _path(one) in kept],
            )

        with self._explaining(f"the index of {CHANNEL} cannot be read."):
            records = asyncio.run(solved())
        for record in records:
            if not record.sha256:
                raise NoVerdict(f"the mirror has no hash of {record.file_name}.", "use another.")
        return {
            Package(_path(record), record.sha256.hex()): [
                re.split(r"[^\w.+-]", need)[0] for need in record.depends
            ]
            for record in records
        }

    def install(self, packages: Sequence[Package], staging: Path, prefix: Path) -> None:
        """Fills `staging` with files that are meant for `prefix`. No package's script is run."""
        with self._explaining("a package cannot be installed."):
            job = self._rattler.install(
                [self._record(package) for package in packages],
                staging,
                cache_dir=self._cache,
                alternative_target_prefix=prefix,
                execute_link_scripts=False,
                config=self._config,
                reporter=_reporter(self._rattler, len(packages)),
            )
            asyncio.run(job)

    def _record(self, package: Package) -> Any:
        rattler, part = self._rattler, package.part_of_path
        record = rattler.PackageRecord(
            part("name"),
            part("version"),
            rattler.BuildString(part("build")),
            0,
            part("subdir"),
            sha256=bytes.fromhex(package.sha256),
        )
        url = f"{self._channel.base_url.rstrip('/')}/{part('subdir')}/{part('file')}"
        return rattler.RepoDataRecord(record, part("file"), url, self._channel.base_url)

    @contextlib.contextmanager
    def _explaining(self, cause: str) -> Iterator[None]:
        """A fault of the network or the disk says nothing of the request, so it ends the run."""
        try:
            yield
        except Exception as fault:
            kind, said = type(fault).__name__, str(fault)
            if not type(fault).__module__.startswith("rattler") and kind != "ValueError":
                raise
            said = re.sub(r"/t/[^/\s]+/", "/t/***/", said)  # conda keeps a token there.
            details = [line.rstrip() for line in said.splitlines() if line.strip()][:12]
            if kind == "SolverError":
                fix = f"correct or loosen `environment` in {PROJECT_FILE}."
                raise Impossible("it cannot be solved.", fix, details=details) from None
            if kind == "InvalidMatchSpecError":
                fix = "write each of `packages` like `fmt >=11`."
                raise Malformed("a version cannot be read.", fix, details=details) from None
            raise NoVerdict(cause, self._fix(said), details=details) from None

    def _fix(self, said: str) -> str:
        if re.search("(?i)no space left|quota exceeded|too large|read-only|denied", said):
            return f"make room in {self._cache.parent}, or set XDG_CACHE_HOME to another place."
        if re.search("(?i)hash mismatch|sha256", said):
            return f"the file is not the one that {LOCK_FILE} names. Check the mirror and the lock."
        return (
            "check the network, HTTPS_PROXY, and the mirror in your .condarc or pixi's config.toml."
        )


def _path(record: Any) -> str:
    return f"{CHANNEL}/{record.subdir}/{record.file_name}"


def _reporter(rattler: Any, count: int) -> Any:
    """Whole lines, which suit a terminal and a log alike."""
    names: dict[int, str] = {}
    sizes: dict[int, int] = {}
    done: list[int] = []

    class Reporter(rattler.InstallerReporter):  # type: ignore[misc]
        def on_populate_cache_start(self, operation: int, package_name: str) -> int:
            names[operation] = package_name
            return operation

        def on_download_start(self, entry: int) -> int:
            sizes[entry] = 0
            return entry

        def on_download_progress(self, entry: int, progress: int, total: int | None) -> None:
            if progress // _STEP > sizes[entry] // _STEP:
                sys.stderr.write(f"  {names[entry]}: {progress >> 20} MB so far\n")
            sizes[entry] = progress

        def on_populate_cache_complete(self, entry: int) -> None:
            done.append(entry)
            if entry in sizes:
                size = f"{sizes[entry] / 2**20:.1f} MB"
                sys.stderr.write(f"  [{len(done)}/{count}] {names[entry]}, {size}\n")

    return Reporter()
