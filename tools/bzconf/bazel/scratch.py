"""Runs Bazel in the workspace with flags and packages that are not written yet."""

import contextlib
import os
import re
import shutil
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from bzconf.base import process, rc_syntax
from bzconf.base.errors import Impossible
from bzconf.base.paths import LOCAL, PROOF_PREFIX
from bzconf.base.process import Completed
from bzconf.bazel import events
from bzconf.bazel.events import Events
from bzconf.state import transaction
from bzconf.state.files import Files, link
from bzconf.workspace.bazel_version import Bazel
from bzconf.workspace.rc.effective import Flag
from bzconf.workspace.settings import FLAGS, is_generated

_SECONDS = 3600  # It may have a toolchain to download.
_EXIT_BAD_FLAG = 2
# These undo the project's flags that would hide a result, or publish it.
_OWN_FLAGS = (
    *("--keep_going", "--build_tag_filters=", "--nobuild_tests_only", "--color=no", "--curses=no"),
    *("--bes_backend=", "--build_event_text_file=", "--build_event_binary_file="),
    *("--nobuild_event_json_file_path_conversion", "--remote_download_outputs=all"),
    *("--experimental_convenience_symlinks=ignore", "--noannounce_rc", "--show_result=0"),
    "--noremote_upload_local_results",
)
_FAILED_FETCH = re.compile(
    r"during the fetch of repository '(.*?)':((?:.*\n)(?:(?!ERROR|INFO).*\n)*)"
)
_FAILED_REGISTRY = re.compile(r"main repository mapping: (.*registr(?:y|ies)\b.*(?:\n\* .*)*)")
_ONLY_THIS_RC = ("--nosystem_rc", "--noworkspace_rc", "--nohome_rc")


class Run(NamedTuple):
    result: Completed
    events: Events

    @property
    def errors(self) -> list[str]:
        lines = self.result.stderr.splitlines()
        return [line.removeprefix("ERROR: ") for line in lines if re.match("ERROR: |Error", line)]


@contextlib.contextmanager
def only_rc(rows: Sequence[Sequence[str]]) -> Iterator[list[str]]:
    """Gives the start-up flags that have Bazel read `rows` in place of its usual rc files."""
    with tempfile.TemporaryDirectory(prefix="bzconf-") as folder:
        path = Path(folder, "bazelrc")
        text = "".join(f"{rc_syntax.join(row)}\n" for row in rows)
        path.write_text(text, encoding="utf-8", errors="surrogateescape")
        yield [*_ONLY_THIS_RC, f"--bazelrc={path}"]


class ScratchBazel:
    """It uses the workspace's own server, which has the repositories that were fetched before."""

    def __init__(self, bazel: Bazel, workspace: Path, env: Mapping[str, str]) -> None:
        self._bazel = bazel
        self._workspace = workspace
        self._env = {name: value for name, value in env.items() if name != "BAZELRC"}
        self._lock = threading.Lock()

    def run(self, flags: Sequence[Flag], files: Files, command: str, *arguments: str) -> Run:
        """`files` are under `.bzconf` for this run alone. Raises if Bazel rejects a flag."""
        with (
            self._lock,
            self._present(files),
            only_rc(_rows(flags)) as startup,
            tempfile.TemporaryDirectory(prefix="bzconf-") as folder,
        ):
            path = Path(folder, "events.json")
            own = [*_OWN_FLAGS, f"--build_event_json_file={path}"]
            result = self._start(startup, command, *own, *arguments)
            run = Run(result, events.read(path))
        if result.code == _EXIT_BAD_FLAG:
            _blame_flag(run, flags)
        return run

    def query(self, rows: Sequence[Sequence[str]], *arguments: str) -> Run:
        """`rows` are the lines of the only rc file that Bazel reads."""
        with self._lock, only_rc(rows) as startup:
            return Run(self._start(startup, "query", "--color=no", *arguments), Events())

    def _start(self, startup: Sequence[str], command: str, *arguments: str) -> Completed:
        argv = [self._bazel.path or "bazel", *startup, command]
        if self._bazel.is_at_least(7) and not (self._workspace / "MODULE.bazel.lock").exists():
            argv.append("--lockfile_mode=off")  # bzconf must not write the workspace's lock file.
        argv += arguments
        # A server keeps the locale that it starts in, and in C it cannot read a path with accents.
        return process.run(
            argv, timeout=_SECONDS, env=self._env, cwd=self._workspace, keep_locale=True
        )

    @contextlib.contextmanager
    def _present(self, files: Files) -> Iterator[None]:
        local = self._workspace / LOCAL
        folders = {local / name.split("/")[1] for name in files}
        added = [folder for folder in (local, *folders) if files and not folder.exists()]
        locks = contextlib.ExitStack()
        try:
            for folder in folders:
                if folder.name.startswith(PROOF_PREFIX):
                    locks.enter_context(transaction.in_use(folder))
            for name, file in files.items():
                path = self._workspace / name
                if not os.path.lexists(path):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    if file.link:
                        link(path, file.link)
                    else:
                        path.touch(file.mode or 0o666)
                        path.write_bytes(file.content)
            yield
        finally:
            locks.close()
            for folder in reversed(added):
                if folder != local:
                    shutil.rmtree(folder, ignore_errors=True)
                elif not any(local.iterdir()):
                    local.rmdir()


def _rows(flags: Sequence[Flag]) -> list[list[str]]:
    """Targets are left out, and so are the flags of the generated package, which may be stale."""
    rows = []
    for flag in flags:
        is_ours = flag.name.lstrip("@").startswith(FLAGS)
        is_mirrored = is_generated(flag.name) and not flag.line.is_given
        if flag.name and not is_ours and not is_mirrored:
            rows.append([flag.line.head, *flag.words])
        elif flag.line.config:  # A config with no flag would be undefined.
            rows.append([flag.line.head, "--logging=3"])
    return rows


def check_fetches(run: Run) -> None:
    """Raise if Bazel could not get a repository or a module, for which no candidate is to blame."""
    said = "" if run.result.ok else run.result.stderr
    fix = "check the network, the proxy and the address, until `bazel build` can fetch it."
    for name, rest in _FAILED_FETCH.findall(said):
        # That repository fails if the compiler is broken, which is the candidate's fault.
        if "local_config_cc" not in name:
            cause = re.search(r"(?m)^Error\b.*?: (?:java\.[\w.]+: )?(.*)", rest)
            details = [(cause[1] if cause else rest.strip())[:600]]
            raise Impossible(f"Bazel cannot fetch the repository {name}.", fix, details=details)
    if failure := _FAILED_REGISTRY.search(said):
        details = [line[:600] for line in failure[1].splitlines()]
        raise Impossible("Bazel cannot fetch this workspace's modules.", fix, details=details)


def _blame_flag(run: Run, flags: Sequence[Flag]) -> None:
    said = run.result.stderr.splitlines()
    given = [flag for flag in flags if flag.line.is_given and flag.name]
    for error in [*run.errors, *(line for line in said if "FATAL" in line)]:
        named = []
        for flag in given:
            if re.search(rf"(?<![\w]){re.escape(flag.name)}(?!\w)", error):
                named.append(flag)
        if named:
            flag = next((flag for flag in named if flag.value in error), named[-1])
            raise Impossible(
                f"Bazel rejects {flag.cited}.",
                "correct the flag, or remove it; `bazel help build` lists those of this version.",
                details=[error.rpartition(" :: ")[2][:300]],
                option=flag.line.option,
            )
