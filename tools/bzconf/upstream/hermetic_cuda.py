"""CUDA as rules_ml_toolchain provides it: downloaded by version, unless a local one is named."""

import os
import re
from typing import NamedTuple

from bzconf.base.errors import Impossible, Malformed
from bzconf.base.version import Version
from bzconf.features.cuda import architectures, toolkits
from bzconf.features.cuda.arch import ArchRequest, Archs, CudaArch, parse_archs
from bzconf.features.cuda.declaration import CUDA_ARCHS
from bzconf.features.cuda.hardware import gpus_of, none_found
from bzconf.toolchain.compiler import Compiler, Unusable
from bzconf.upstream.script import Draft, option
from bzconf.workspace.rc.effective import expand, flags_in, last

CAPABILITIES = "HERMETIC_CUDA_COMPUTE_CAPABILITIES"

_TO_HOPPER = "50 52 53 60 61 62 70 72 75 80 86 87 89 90"
# A toolkit that is not installed cannot be asked. Each entry holds until the next.
RELEASES = {
    (11, 8): f"35 37 {_TO_HOPPER}",
    (12, 0): f"{_TO_HOPPER} 90a",
    (12, 8): f"{_TO_HOPPER} 90a 100 100a 101 101a 120 120a",
    (12, 9): f"{_TO_HOPPER} 90a 100 100a 101 101a 103 103a 120 120a 121 121a",
    (13, 0): "75 80 86 87 88 89 90 90a 100 100a 103 103a 110 110a 120 120a 121 121a",
}
# The releases that rules_ml_toolchain can download, in June 2026.
_DOWNLOADS = """11.8 12.1.1 12.2.0 12.3.1 12.3.2 12.4.0 12.4.1 12.5.0 12.5.1 12.6.0 12.6.1
    12.6.2 12.6.3 12.8.0 12.8.1 12.8.2 12.9.0 12.9.1 12.9.2 13.0.0 13.0.1 13.0.2 13.0.3 13.1.0
    13.1.1 13.1.2 13.2.0 13.2.1 13.3.0"""


_DEFAULT = "the project's own"
CUDA_VERSION = option(
    "cuda-version",
    "string",
    "The CUDA release for Bazel to download.",
    "HERMETIC_CUDA_VERSION",
    "TF_CUDA_VERSION",
    default_help=_DEFAULT,
    metavar="X.Y.Z",
)
CUDNN_VERSION = option(
    "cudnn-version",
    "string",
    "The cuDNN release for Bazel to download.",
    "HERMETIC_CUDNN_VERSION",
    "TF_CUDNN_VERSION",
    default_help=_DEFAULT,
    metavar="X.Y.Z",
)
NCCL_VERSION = CUDNN_VERSION._replace(
    name="nccl-version",
    flag_names=("--nccl_version",),
    help="The NCCL release for Bazel to download.",
    own_variables=("HERMETIC_NCCL_VERSION",),
)
ARCHS = CUDA_ARCHS._replace(
    turns_on=None,
    flag_names=("--cuda_compute_capabilities", "--cuda-archs"),
    own_variables=(CAPABILITIES, "TF_CUDA_COMPUTE_CAPABILITIES"),
    default_help="the GPUs found",
    explanation="List them with commas. x.y builds binary code, and PTX for the highest; "
    "compute_xy builds both; sm_xy builds binary code only. Each one adds build time and "
    "binary size.",
)
LOCAL_PATHS = tuple(
    option(
        f"local-{name.lower()}-path",
        "path",
        f"A local {name} to use instead.",
        f"LOCAL_{name.upper()}_PATH",
    )
    for name in ("CUDA", "cuDNN", "NCCL")
)


class _Release(NamedTuple):
    title: str
    archs: list[CudaArch]
    open_ended: bool = False  # It may know newer architectures than these.


def add(
    draft: Draft,
    *,
    detect: bool,
    needed: bool = False,
    series: str | None = None,
    clang: Compiler | None = None,
) -> None:
    """Add the variables, after the `--config` lines that would otherwise override them.

    With `detect`, the GPUs found stand in for capabilities that were not stated; with `needed`,
    having neither is an error. `series` is the major version, should no release be stated.
    `clang` is the compiler of CUDA sources, if that is a clang of this machine.
    """
    options = draft.request.answers.options
    stated = [
        o for o in (CUDA_VERSION, CUDNN_VERSION, NCCL_VERSION, *LOCAL_PATHS) if o.name in options
    ]
    for record in stated:
        if (
            value := draft.path(record.name)
            if record.kind == "path"
            else _version(draft, record.name)
        ):
            _set(draft, record.name, record.own_variables[0], value, record.help)
    release = _release(draft, series)
    archs = _archs(draft, release, detect=detect, needed=needed)
    _check_built(draft, archs, release, clang)
    if archs:
        # Named in full: the toolchain sorts dotted entries as text, so 8.6 would outrank 12.0.
        value = ",".join(f"{'compute' if a in archs.ptx else 'sm'}_{a}" for a in archs.every)
        draft.settle(ARCHS.name, value)
        _set(
            draft, ARCHS.name, CAPABILITIES, value, "sm_ is binary code; compute_ is that and PTX."
        )


def _check_built(
    draft: Draft, archs: Archs | None, release: _Release, clang: Compiler | None
) -> None:
    """Check what will be built: `archs`, or with none, the project's own capabilities."""
    source_note = draft.source_note(ARCHS.name) or architectures.FROM_GPUS
    built = archs.every if archs else _listed(_in_force(draft, CAPABILITIES).replace(",", " "))
    if not archs:
        source_note = " (from the project's own configs)"
        unknown = [arch for arch in built if arch not in release.archs]
        if unknown and not release.open_ended:
            raise Impossible(
                f"{release.title} cannot build for compute capability "
                f"{', '.join(arch.dotted for arch in unknown)}{source_note}.",
                f"name the capabilities with {draft.how(ARCHS.name)}, or choose another CUDA.",
                option=ARCHS.name,
            )
    if not clang:
        return
    for arch in built:
        flags = ("-x", "cuda", "-nocudainc", "-nocudalib", "-fsyntax-only")  # Needs no toolkit.
        result = draft.host.ask([clang.path, *flags, f"--cuda-gpu-arch=sm_{arch}", os.devnull])
        if not result.ok:
            raise Impossible(
                f"{clang} cannot build for compute capability {arch.dotted}{source_note}.",
                "use a newer clang, compile CUDA with nvcc, or name other capabilities.",
                details=[result.complaint],
                option=ARCHS.name,
            )


def _version(draft: Draft, name: str) -> str:
    """Checked only where it is used: older CI images set TF_CUDA_VERSION=12 for every build."""
    text = draft.text(name)
    if text and not re.fullmatch(r"[0-9]{1,4}(\.[0-9]{1,4}){1,3}", text):
        cause = f"{text[:40]!r}{draft.source_note(name)} is not a release."
        raise Malformed(cause, "give all its numbers, as in 12.9.1.", option=name)
    return text


def _set(draft: Draft, topic: str, variable: str, value: str, reason: str) -> None:
    flag = f"--repo_env={variable}={value}"
    draft.add(topic, reason, flag)
    rc = draft.request.rc
    for config in ("cuda", "cuda_clang"):
        applied = expand(flags_in(rc.lines), "build", draft.machine.os, [config])
        theirs = last(applied, f"repo_env={variable}")
        if theirs and theirs.line.config and config in rc.configs:
            reason = f"The same, should --config={config} be given again on the command line."
            draft.add(topic, reason, flag, on=f"build:{config}")


def _in_force(draft: Draft, variable: str) -> str:
    """What the project's configs, and the lines so far, give a variable."""
    ours = [line.as_rc_line() for line in draft.lines]
    flags = expand(flags_in([*draft.request.rc.lines, *ours]), "build", draft.machine.os)
    flag = last(flags, f"repo_env={variable}")
    return flag.value.partition("=")[2] if flag else ""


def _release(draft: Draft, series: str | None) -> _Release:
    if "local-cuda-path" in draft.request.answers.options and (
        path := draft.text("local-cuda-path")
    ):
        toolkit = toolkits.at(draft.host, path)
        if isinstance(toolkit, Unusable):
            cause = (
                f"the CUDA toolkit {path}{draft.source_note('local-cuda-path')} {toolkit.reason}."
            )
            raise Impossible(cause, toolkit.fix, option="local-cuda-path")
        return _Release(f"CUDA {toolkit.version}", list(toolkit.archs))
    version = Version.find(_in_force(draft, "HERMETIC_CUDA_VERSION"))
    if not version:
        entries = (
            entry for release, entry in RELEASES.items() if series in (None, str(release[0]))
        )
        return _Release(f"CUDA {series or ''}".strip(), _listed(" ".join(entries)))
    known = list(filter(None, map(Version.find, _DOWNLOADS.split())))
    same_series = [release for release in known if release[:2] == version[:2]]
    newer = version[:2] > known[-1][:2]
    is_later_patch = len(version) == 3 and same_series and (12, 8) < same_series[-1] < version
    if newer or is_later_patch:
        draft.warnings.append(
            f"CUDA {version} is newer than bzconf's table of releases, so it is not fully checked."
        )
    elif version not in known:
        older = [release for release in known if release < version]
        nearest = (same_series or older or known[:1])[-1]
        raise Impossible(
            f"there is no hermetic CUDA {version}{draft.source_note('cuda-version')}.",
            f"choose one that Bazel can download, such as {nearest}.",
            option="cuda-version",
        )
    entry = RELEASES[max(release for release in RELEASES if release <= version[:2])]
    return _Release(f"CUDA {version}", _listed(entry), newer)


def _listed(text: str) -> list[CudaArch]:
    return sorted(set(filter(None, map(CudaArch.parse, text.split()))))


def _archs(draft: Draft, release: _Release, *, detect: bool, needed: bool) -> Archs | None:
    text, gpus = draft.text(ARCHS.name), gpus_of(draft.machine)
    source_note = draft.source_note(ARCHS.name) or architectures.FROM_GPUS
    plain = [arch for arch in release.archs if not arch.suffix]
    if not text and not detect:
        return None
    if not gpus.devices and (not text or "native" in text.lower()):
        why = none_found([draft.machine])
        if needed or text:
            raise Impossible(
                f"{why}.", f"name the capabilities with {draft.how(ARCHS.name)}.", option=ARCHS.name
            )
        theirs = _in_force(draft, CAPABILITIES)
        oldest = max(plain[0], CudaArch(50))
        draft.warnings.append(
            f"{why}; building for {theirs or oldest.dotted}. {draft.how(ARCHS.name)} names others."
        )
        return None if theirs else Archs.of([oldest], [oldest])
    asked = parse_archs(text or "native")
    highest = max((entry.arch for entry in asked.entries if entry.plain), default=None)
    entries = tuple(e._replace(ptx=e.arch == highest) if e.plain else e for e in asked.entries)
    archs = architectures.expand(
        ArchRequest(entries, asked.words), plain, [draft.machine], release.title
    )
    for arch in archs.every:
        if arch.suffix == "f" or arch not in archs.sass:
            what = f"sm_{arch}" if arch in archs.sass else f"PTX alone ({arch}-virtual)"
            raise Impossible(
                f"this project's CUDA toolchain cannot build {what}{source_note}.",
                f"write {CudaArch(arch.number).dotted}.",
                option=ARCHS.name,
            )
    unknown = [arch for arch in archs.every if release.open_ended and arch >= plain[0]]
    architectures.check_supported(
        archs, sorted({*release.archs, *unknown}), release.title, draft.source_note(ARCHS.name)
    )
    return archs
