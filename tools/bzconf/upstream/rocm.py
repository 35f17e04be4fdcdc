"""ROCm's path and targets, which all three projects take through the same variables."""

import re
from pathlib import Path

from bzconf.base import process
from bzconf.features.hip import arch, hardware, installs
from bzconf.machine.host import Host
from bzconf.upstream.script import Draft, option

_TOOLS = ("rocm_agent_enumerator", "amdgpu-arch", "rocminfo")
_VARIABLE = "TF_ROCM_AMDGPU_TARGETS"


def _tidy_targets(text: str, _: Path) -> str:
    """In the order given, as the projects' own scripts keep it."""
    return ",".join(target for word in re.findall(r"[^,; ]+", text) for target in arch.parse(word))


OPTIONS = (
    option(
        "rocm-path",
        "path",
        "ROCm's root.",
        "ROCM_PATH",
        default_help="that of hipcc, or else the one found",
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
    path = draft.path("rocm-path") or next(map(str, installs.roots(host)), None)
    if path:
        draft.settle("rocm-path", path)
        draft.add("rocm-path", "Where ROCm is.", f"--{path_as}=ROCM_PATH={path}")
    targets = draft.text("rocm-amdgpu-targets")
    if targets in ("", "native"):
        found, problem = _gpus(host, path)
        targets = ",".join(found) or fallback
        if not found:
            why = f" ({problem})" if problem else ""
            draft.warnings.append(
                f"no AMD GPU was found{why}; building for the project's usual targets."
            )
    if targets:
        draft.settle("rocm-amdgpu-targets", targets)
        flags = {f"--{targets_as}={_VARIABLE}={targets}"}
        # For the rule that reads it, the project's --repo_env would outrank an --action_env.
        words = [
            word for line in draft.project_lines if line.config == "rocm" for word in line.words
        ]
        if targets != fallback and any(f"{_VARIABLE}=" in word for word in words):
            flags.add(f"--repo_env={_VARIABLE}={targets}")
        draft.add("rocm-amdgpu-targets", "The AMD GPUs to build for.", *sorted(flags))


def _gpus(host: Host, root: str | None) -> tuple[list[str], str | None]:
    """The GPUs' architectures, and any complaint. Under WSL, only ROCm's own tools know them."""
    gpus = hardware.detect(host)
    tools = list(filter(None, map(host.which, _TOOLS)))
    tools += [str(tool) for name in _TOOLS if root for tool in host.glob(f"bin/{name}", Path(root))]
    if gpus.devices or not tools:
        return arch.in_order(gpu.arch for gpu in gpus.devices), gpus.problem
    result = process.run(tools[:1], env=host.env)
    if not result.ok:
        return [], f"{Path(tools[0]).name} says: {result.complaint}"
    return arch.in_order(re.findall(r"\bgfx[1-9][0-9a-f]{2,3}\b(?!-)", result.stdout)), None
