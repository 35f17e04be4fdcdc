"""The environments in the user's cache folder, which all checkouts share."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from bzconf.base.errors import Impossible, NoVerdict
from bzconf.environment.lock_file import Package
from bzconf.state import user_cache

# conda's own script splits arguments at spaces. Its Bazel finds its libraries only from this root.
_BAZEL = """#!/bin/sh
prefix={prefix}
export JAVA_HOME="$prefix/lib/jvm"
[ "$1" = --version ] && exec "$prefix/bin/bazel-real" --version
exec "$prefix/bin/bazel-real" --output_user_root="$prefix/share/bazel" "$@"
"""
BAZEL = "bzconf/bazel"


class Store:
    def __init__(self, env: Mapping[str, str]) -> None:
        if not (folder := user_cache.folder(env)):
            raise Impossible(
                "an environment is kept in the cache folder, and there is none.",
                "set HOME, or XDG_CACHE_HOME, to an absolute path.",
            )
        self._env, self._root = env, Path(os.path.realpath(folder))
        self.downloads = self._root / "conda"

    def folder(self, name: str) -> Path:
        return self._root / "environments" / name

    def filled(self, folder: Path, fill: Callable[[Path], None]) -> Path:
        """A folder gets its name only once it is whole, so one that exists is never half made."""
        if folder.is_dir():
            return folder
        from fasteners import InterProcessLock

        staging = folder.with_name(f"{folder.name}.new")
        try:
            self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.parent.mkdir(parents=True, exist_ok=True)
            lock = InterProcessLock(folder.with_name(f"{folder.name}.lock"))
            if not lock.acquire(blocking=False):
                print(f"Waiting for another bzconf, which makes {folder}.", file=sys.stderr)
                lock.acquire()
            try:
                shutil.rmtree(staging, ignore_errors=True)  # A killed run has left it.
                if not folder.is_dir():
                    fill(staging)
                    staging.rename(folder)
            finally:
                shutil.rmtree(staging, ignore_errors=True)
                lock.release()
        except OSError as error:
            raise NoVerdict(
                f"{folder} cannot be made: {error.strerror}.",
                f"make room in {self._root}, or set XDG_CACHE_HOME to another place.",
            ) from None
        return folder

    def installed(self, prefix: Path, packages: Sequence[Package], title: str) -> Path:
        def install(staging: Path) -> None:
            from bzconf.environment.conda import Conda  # With a warm cache it is never needed.

            print(f"Installing {title} into {prefix} (once).", file=sys.stderr)
            Conda(self._env, self.downloads).install(packages, staging, prefix)
            if (staging / "bin/bazel-real").exists():
                (staging / BAZEL).parent.mkdir()
                (staging / BAZEL).write_text(_BAZEL.format(prefix=shlex.quote(str(prefix))))
                (staging / BAZEL).chmod(0o755)

        return self.filled(prefix, install)
