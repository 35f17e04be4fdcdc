"""Runs a proof's commands in a scratch folder, once for each state of the tools."""

import errno
import os
import re
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from bzconf import process
from bzconf.cache import Cache, digest

# The machine's state, not the toolchain's: such a failure is never remembered.
_PASSING_FAULT = re.compile("Killed|Cannot allocate|gave no answer")
_DISK_FULL = re.compile("No space left on device|Disk quota exceeded")


class Verdict(NamedTuple):
    """`stage` is where it failed, compile or link; `choice` is the link command that passed."""

    ok: bool
    stage: str = ""
    message: str = ""
    choice: int = 0
    output: str = ""


class Proof(NamedTuple):
    """Every compile must pass, and then one of the links, if there are any."""

    files: Mapping[str, str]
    compiles: Sequence[Sequence[str]]
    links: Sequence[Sequence[str]] = ()
    env: Mapping[str, str] = {}  # For the compiles.
    heavy: bool = False


class Runner:
    def __init__(self, cache: Cache, env: Mapping[str, str], cpus: int) -> None:
        self.cache = cache
        self.env = env
        self._slots = threading.Semaphore(cpus)  # More would slow the CUDA proof, which ends last.
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._verdicts: dict[str, Verdict] = {}

    def run(self, proof: Proof, depends_on: Iterable[str]) -> Verdict:
        key = digest(proof, self.env, length=32)
        with self._locks[key]:
            if key not in self._verdicts:
                self._verdicts[key] = self._recall(key) or self._run(key, proof, list(depends_on))
            return self._verdicts[key]

    def _recall(self, key: str) -> Verdict | None:
        if not (known := self.cache.get(key)):
            return None
        verdict = Verdict(*known)
        if not verdict.ok:
            process.note(
                f"An earlier proof failed, and no tool has changed since:\n{verdict.output}"
            )
        return verdict

    def _run(self, key: str, proof: Proof, depends_on: list[str]) -> Verdict:
        self.cache.watch(depends_on)
        with self._slots, tempfile.TemporaryDirectory(prefix="bzconf-") as folder:
            for name, text in proof.files.items():
                Path(folder, name).write_text(text, encoding="utf-8", errors="surrogateescape")
            verdict = self._steps(proof, folder)
        if full := _DISK_FULL.search(verdict.output):
            raise OSError(errno.ENOSPC, full[0], os.path.dirname(folder))
        if not _PASSING_FAULT.search(verdict.output):
            self.cache.put(key, verdict, depends_on)
        return verdict

    def _steps(self, proof: Proof, folder: str) -> Verdict:
        def step(argv: Sequence[str], stage: str, env: Mapping[str, str]) -> Verdict:
            seconds = 600 if proof.heavy else 30
            env = {**self.env, **env, "TMPDIR": folder}
            result = process.run(argv, timeout=seconds, env=env, cwd=folder)
            if result.ok:
                return Verdict(True, output=result.stdout[:8000])
            message = result.complaint.replace(folder + os.sep, "")
            return Verdict(False, stage, message, output=(result.stderr + result.stdout)[:2000])

        verdict = Verdict(True)
        for argv in proof.compiles:
            if not (verdict := step(argv, "compile", proof.env)).ok:
                return verdict
        for choice, argv in enumerate(proof.links):
            if (verdict := step(argv, "link", {})).ok:
                return verdict._replace(choice=choice)
        return verdict
