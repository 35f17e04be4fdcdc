"""ROCm's path and targets, which all three projects take through the same variables."""

import re
from pathlib import Path

from bzconf.base.errors import Malformed
from bzconf.upstream import amd_gpus
from bzconf.upstream.script import Draft, option

_VARIABLE = "TF_ROCM_AMDGPU_TARGETS"


def _tidy_targets(text: str, _: Path) -> str:
    targets = re.split(r"[,; ]+", text.lower().strip(",; "))
    for target in targets:
        if not re.fullmatch(r"gfx[0-9a-f]{3,4}(:[a-z]+[+-])*|gfx[0-9-]+generic", target):
            raise Malformed(f"{target[:40]!r} is not an AMD GPU target.", "write it like gfx90a.")
    return ",".join(targets)


OPTIONS = (
    option(
        "rocm-path",
        "path",
        "ROCm's root.",
        "ROCM_PATH",
        default_help="that of hipcc",
    ),
    option(
        "rocm-amdgpu-targets",
        "string",
        "The AMD GPUs to build for, such as gfx90a.",
        _VARIABLE,
        tidy=_tidy_targets,
        separator=",",
        default_help="the GPUs found",
        metavar="LIST",
    ),
)


def add(draft: Draft, *, path_as: str, targets_as: str, fallback: str = "") -> None:
    """`path_as` and `targets_as` name the Bazel flag that carries each variable."""
    host = draft.host
    path = draft.path("rocm-path") or amd_gpus.root(host)
    if path:
        draft.settle("rocm-path", path)
        draft.add("rocm-path", "Where ROCm is.", f"--{path_as}=ROCM_PATH={path}")
    targets = draft.text("rocm-amdgpu-targets")
    if not targets:
        found, problem = amd_gpus.targets(host, path)
        targets = ",".join(found) or fallback
        if not found:
            why = f" ({problem})" if problem else ""
            draft.warnings.append(
                f"no AMD GPU was found{why}; building for the project's usual targets."
            )
    if targets:
        draft.settle("rocm-amdgpu-targets", targets)
        draft.add(
            "rocm-amdgpu-targets",
            "The AMD GPUs to build for.",
            f"--{targets_as}={_VARIABLE}={targets}",
        )
