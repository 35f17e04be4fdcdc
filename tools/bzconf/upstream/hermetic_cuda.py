"""CUDA as rules_ml_toolchain provides it: downloaded by version, unless a local one is named."""

import re
from typing import NamedTuple

from bzconf.answers import builtin
from bzconf.errors import Impossible, Malformed
from bzconf.model.cuda_arch import ArchRequest, Archs, CudaArch, parse_archs
from bzconf.model.tools import Unusable
from bzconf.model.version import Version
from bzconf.plan import cuda
from bzconf.plan.assemble import as_rc_lines
from bzconf.rcfile.effective import expand, last
from bzconf.upstream.script import Draft, option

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
NEWEST_KNOWN = (13, 2)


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
ARCHS = builtin.CUDA_ARCHS._replace(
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


def add(draft: Draft, *, detect: bool, needed: bool = False, series: str | None = None) -> None:
    """Add the variables, after the `--config` lines that would otherwise override them.

    With `detect`, the GPUs found stand in for capabilities that were not stated; with `needed`,
    having neither is an error. `series` is the major version, should no release be stated.
    """
    options = draft.request.sheet.options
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
    if archs := _archs(draft, _release(draft, series), detect=detect, needed=needed):
        # Named in full: the toolchain sorts dotted entries as text, so 8.6 would outrank 12.0.
        value = ",".join(f"{'compute' if a in archs.ptx else 'sm'}_{a}" for a in archs.every)
        draft.settle(ARCHS.name, value)
        _set(
            draft, ARCHS.name, CAPABILITIES, value, "sm_ is binary code; compute_ is that and PTX."
        )


def _version(draft: Draft, name: str) -> str:
    """Checked only where it is used: older CI images set TF_CUDA_VERSION=12 for every build."""
    text = draft.text(name)
    if text and not re.fullmatch(r"[0-9]{1,4}(\.[0-9]{1,4}){1,3}", text):
        cause = f"{text[:40]!r}{draft.credit(name)} is not a release."
        raise Malformed(cause, "give all its numbers, as in 12.9.1.", option=name)
    return text


def _set(draft: Draft, topic: str, variable: str, value: str, reason: str) -> None:
    flag = f"--repo_env={variable}={value}"
    draft.add(topic, reason, flag)
    theirs = last(
        expand(draft.request.rc.lines, "build", draft.machine.os, ["cuda"]), f"repo_env={variable}"
    )
    if theirs and theirs.line.config and "cuda" in draft.request.rc.configs:
        draft.add(
            topic,
            "The same, should --config=cuda be given again on the command line.",
            flag,
            on="build:cuda",
        )


def _in_force(draft: Draft, variable: str) -> str:
    """What the project's configs, and the lines so far, give a variable."""
    flags = expand([*draft.request.rc.lines, *as_rc_lines(draft.lines)], "build", draft.machine.os)
    flag = last(flags, f"repo_env={variable}")
    return flag.value.partition("=")[2] if flag else ""


def _release(draft: Draft, series: str | None) -> _Release:
    if "local-cuda-path" in draft.request.sheet.options and (path := draft.text("local-cuda-path")):
        toolkit = draft.prober.toolkit(path)
        if isinstance(toolkit, Unusable):
            cause = f"the CUDA toolkit {path}{draft.credit('local-cuda-path')} {toolkit.reason}."
            raise Impossible(cause, toolkit.fix, option="local-cuda-path")
        return _Release(f"CUDA {toolkit.version}", list(toolkit.archs))
    version = Version.find(_in_force(draft, "HERMETIC_CUDA_VERSION"))
    if not version:
        entries = (
            entry for release, entry in RELEASES.items() if series in (None, str(release[0]))
        )
        return _Release(f"CUDA {series or ''}".strip(), _listed(" ".join(entries)))
    if version < min(RELEASES):
        raise Impossible(
            f"there is no hermetic CUDA {version}{draft.credit('cuda-version')}.",
            "choose 11.8 or later.",
            option="cuda-version",
        )
    if len(version) < 3 and version != min(RELEASES):
        draft.warnings.append(
            f"hermetic releases have three numbers; Bazel may not find {version}."
        )
    if newer := version[:2] > NEWEST_KNOWN:
        draft.warnings.append(
            f"CUDA {version} is newer than bzconf's table of releases, so the capabilities "
            "are not fully checked."
        )
    entry = RELEASES[max(release for release in RELEASES if release <= version[:2])]
    return _Release(f"CUDA {version}", _listed(entry), newer)


def _listed(text: str) -> list[CudaArch]:
    return sorted(set(filter(None, map(CudaArch.parse, text.split()))))


def _archs(draft: Draft, release: _Release, *, detect: bool, needed: bool) -> Archs | None:
    text, gpus = draft.text(ARCHS.name), draft.machine.gpus
    credit = draft.credit(ARCHS.name) or cuda.FROM_GPUS
    plain = [arch for arch in release.archs if not arch.suffix]
    if not text and not detect:
        return None
    if not gpus.devices and (not text or "native" in text.lower()):
        why = f"no GPU was found{f' ({gpus.problem})' if gpus.problem else ''}"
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
    archs = cuda.expand(
        ArchRequest(entries, asked.words), plain, [gpu.arch for gpu in gpus.devices], release.title
    )
    for arch in archs.every:
        if arch.suffix == "f" or arch not in archs.sass:
            what = f"sm_{arch}" if arch in archs.sass else f"PTX alone ({arch}-virtual)"
            raise Impossible(
                f"this project's CUDA toolchain cannot build {what}{credit}.",
                f"write {CudaArch(arch.number).dotted}.",
                option=ARCHS.name,
            )
    unknown = [arch for arch in archs.every if release.open_ended and arch >= plain[0]]
    cuda.check_supported(archs, sorted({*release.archs, *unknown}), release.title, credit)
    return archs
