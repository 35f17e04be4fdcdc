"""A scratch workspace in which bzconf and Bazel are run as a user would run them."""

import contextlib
import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from devenv import packages
from devenv.cache import ROOT

CHECKOUT = Path(__file__).resolve().parents[2]
MODULE = (CHECKOUT / "MODULE.bazel").read_text()
BZCONF = (sys.executable, "-m", "devenv.isolated")

Done = subprocess.CompletedProcess[str]


class Workspace:
    """Everything is below `folder`: the workspace, HOME, and `bin`, which leads PATH."""

    def __init__(self, folder: Path, bazel: Path | None = None, name: str = "workspace") -> None:
        self.folder = folder
        self.root, self.bin, self.home = folder / name, folder / "bin", folder / "home"
        self.system = folder / "system"  # For imitations of the kernel's files.
        self._bazel = bazel
        self.env: dict[str, str] = {}
        self.reset()

    def reset(self) -> None:
        """Empty the workspace, but keep Bazel's server and its outputs."""
        for folder in (self.root, self.bin, self.home, self.system):
            folder.mkdir(parents=True, exist_ok=True)
            for path in folder.iterdir():
                shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        self.env = {
            "PATH": f"{self.bin}:/usr/bin:/bin",
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "USER": "builder",
            "PYTHONPATH": str(CHECKOUT / "tools"),
            "PYTHONPYCACHEPREFIX": str(ROOT / "bytecode"),
        }
        self.write({"MODULE.bazel": MODULE})
        if self._bazel:
            (self.bin / "bazel").symlink_to(self._bazel)
            (self.home / ".bazelrc").write_text(
                f"startup '--output_base={self.folder}/output' --max_idle_secs=900\n"
                "startup --host_jvm_args=-XX:TieredStopAtLevel=1 --noidle_server_tasks\n"
            )

    def write(self, files: Mapping[str, str | bytes]) -> None:
        for name, content in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(
                content.encode() if isinstance(content, str) else content
            )

    def append(self, name: str, text: str) -> None:
        self.write({name: (self.read(name) if (self.root / name).exists() else "") + text})

    def without_bzlmod(self) -> None:
        os.unlink(self.root / "MODULE.bazel")
        self.write({"WORKSPACE": "", ".bazelrc": "common --noenable_bzlmod\n"})

    def read(self, name: str) -> str:
        return (self.root / name).read_text()

    def rc_text(self) -> str:
        """All of the rc lines that bzconf wrote for this machine."""
        return "".join(path.read_text() for path in sorted(self.root.glob(".bzconf/*bazelrc")))

    def add_examples(self, *names: str) -> None:
        for name in names or ("simd", "cuda"):
            shutil.copytree(CHECKOUT / "examples" / name, self.root / "examples" / name)

    def offer(self, *configs: str) -> None:
        """Spare the proofs of every other config, where they are beside the point."""
        self.env["BZCONF_OFFER"] = ",".join(configs)

    def install_bzconf(self) -> None:
        """Put the command on PATH, where the hook looks for it."""
        self.script("bzconf", f'exec {shlex.join(BZCONF)} "$@"')

    def use_bazelisk(self) -> None:
        """Make `bazel` Bazelisk, which starts this workspace's Bazel."""
        (self.bin / "bazel").unlink()
        (self.bin / "bazel").symlink_to(packages.bazelisk())
        self.env["USE_BAZEL_VERSION"] = str(self._bazel)

    def bare_bazel(self, *arguments: object, code: int | None = 0) -> Done:
        """Run Bazel's own binary, which knows nothing of tools/bazel."""
        return self.run(self._bazel, *arguments, code=code)

    def script(self, name: str, body: str) -> Path:
        """Put a shell script on PATH."""
        path = self.bin / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    def run(self, *argv: object, code: int | None = 0, **env: str) -> Done:
        """Run a command. Unless `code` is None, it must exit with that."""
        done = subprocess.run(
            [os.fspath(word) if isinstance(word, Path) else str(word) for word in argv],
            cwd=self.root,
            env=self.env | env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=900,
            check=False,
        )
        crashed = '.py", line' in done.stderr or "a bug in bzconf" in done.stderr
        if crashed or (code is not None and done.returncode != code):
            raise AssertionError(f"{argv} exited {done.returncode}:\n{done.stdout}{done.stderr}")
        return done

    def bzconf(
        self, *arguments: object, code: int | None = 0, prefix: Sequence[object] = (), **env: str
    ) -> Done:
        return self.run(*prefix, *BZCONF, *arguments, code=code, **env)

    def plan(self, *arguments: object, **env: str) -> Any:
        return json.loads(self.run(*BZCONF, *arguments, "--json", code=0, **env).stdout)

    def bazel(self, *arguments: object, code: int | None = 0) -> Done:
        return self.run("bazel", *arguments, code=code)

    def shut_down(self) -> None:
        if self._bazel and (self.folder / "output").exists():
            self.write({".bazelrc": "", "WORKSPACE": ""})
            self.bare_bazel("shutdown", code=None)


@contextlib.contextmanager
def scratch(bazel: Path | None = None) -> Iterator[Workspace]:
    """A workspace that is removed afterwards, with its Bazel server stopped."""
    with tempfile.TemporaryDirectory(prefix="bzconf-dev-") as folder:
        workspace = Workspace(Path(folder), bazel)
        try:
            yield workspace
        finally:
            workspace.shut_down()


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
