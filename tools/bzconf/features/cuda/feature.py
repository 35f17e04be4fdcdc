"""CUDA, as the GPU driver needs to know it."""

from collections.abc import Sequence
from pathlib import Path

from bzconf.base.errors import Change, Fix, Impossible
from bzconf.base.version import Version
from bzconf.engine import library_wishes
from bzconf.engine.records import Row
from bzconf.engine.request import Request
from bzconf.features.cuda import architectures, hardware, libraries, rules_cuda, toolkits
from bzconf.features.cuda.declaration import LIBRARIES
from bzconf.features.cuda.target import CudaTarget
from bzconf.features.cuda.toolkits import Toolkit
from bzconf.gpu import driver
from bzconf.gpu.language import Language, OtherRules, Survey
from bzconf.libraries import python
from bzconf.machine.host import Host
from bzconf.machine.machine import Machine
from bzconf.toolchain.compiler import Unusable
from bzconf.workspace.project.conditions import names_in
from bzconf.workspace.project.model import FRAMEWORKS

_COMPILERS = {"nvcc": "cuda", "clang": "cuda_clang"}
_SOURCE = """
__global__ void bzconf_fill(float* out) { out[threadIdx.x] = 1.0f; }
int main() { bzconf_fill<<<1, 1>>>(nullptr); return cudaDeviceSynchronize(); }
"""


class Cuda(Language):
    name = "cuda"
    title = "CUDA"
    toolkit_title = "CUDA toolkit"
    maker = "NVIDIA"
    test_tag = "requires-gpu-nvidia"
    compilers = _COMPILERS
    source_name = "main.cu"
    source = _SOURCE
    links_device_code = True
    builds_for_other_cpus = True

    def toolkits(self, host: Host) -> Sequence[Toolkit | Unusable]:
        return toolkits.everything(host)

    def toolkit_at(self, host: Host, path: str) -> Toolkit | Unusable:
        return toolkits.at(host, path)

    def target(self, toolkit: Toolkit, request: Request) -> CudaTarget:
        _check_frameworks(toolkit, request)
        return CudaTarget(toolkit, architectures.archs_for(toolkit, request))

    def stated_path(self, request: Request) -> tuple[str, str]:
        libraries.check_stated(request)
        (ours, our_note), rules = super().stated_path(request), rules_cuda.find(request)
        if rules and rules.downloads_toolkit and request.answers.asked_for("cuda-path"):
            raise Impossible(
                f"{ours}{our_note} would not be used: rules_cuda downloads one ({rules.place}).",
                Fix("remove that `components_mapping`, or ", Change("cuda-path", "auto"), "."),
                option="cuda-path",
            )
        if not rules or not rules.toolkit_path:
            return ours, our_note
        # rules_cuda then ignores CUDA_PATH.
        path, note = rules.toolkit_path, f" (from {rules.place})"
        theirs = toolkits.at(request.host, path)
        is_stated = request.answers.asked_for("cuda-path") and isinstance(theirs, Toolkit)
        if is_stated and toolkits.at(request.host, ours) != theirs:
            raise Impossible(
                f"{ours}{our_note} would not be used: rules_cuda takes {path}{note}.",
                Fix("remove that `toolkit_path`, or ", Change("cuda-path", "auto"), "."),
                option="cuda-path",
            )
        return path, note

    def other_rules(self, request: Request) -> OtherRules | None:
        return rules_cuda.find(request)

    def survey(self, host: Host, machine: Machine) -> Survey:
        everything, gpus = toolkits.everything(host), hardware.gpus_of(machine)
        found = [item for item in everything if isinstance(item, Toolkit)]
        beside = {}
        for toolkit in (*found, None):
            for name in LIBRARIES:
                if library := next(libraries.search(host, name, toolkit), None):
                    beside[library.location] = (name, str(library.version))
        json = hardware.to_json(gpus) | {
            "toolkits": list(map(_toolkit_json, found)),
            "libraries": [{"name": n, "version": v, "path": p} for p, (n, v) in beside.items()],
        }
        spans = [f"{t}, for {t.archs[0].dotted} to {t.archs[-1].number / 10}" for t in found]
        devices = [f"{gpu.name}, compute capability {gpu.arch.dotted}" for gpu in gpus.devices]
        devices += [gpus.problem] if gpus.problem else []
        version = f"{gpus.driver}" + (f", for CUDA up to {gpus.cuda}" if gpus.cuda else "")
        rows = [
            Row("CUDA", spans or ["no toolkit found"]),
            Row("Libraries", [f"{n} {number} ({path})" for path, (n, number) in beside.items()]),
            Row("GPUs", devices or ["none found"]),
            Row("Driver", [version] if gpus.driver else []),
        ]
        broken = [item for item in everything if isinstance(item, Unusable)]
        return Survey(json, rows, broken, [Path(toolkit.nvcc).parent for toolkit in found])


def _toolkit_json(toolkit: Toolkit) -> dict[str, object]:
    return {
        "path": toolkit.root,
        "version": str(toolkit.version),
        "layout": toolkit.layout,
        "archs": [str(arch) for arch in toolkit.archs],
        "newest_gcc": toolkit.newest_gcc,
        "newest_clang": toolkit.newest_clang,
    }


LANGUAGE = Cuda()


def _check_frameworks(toolkit: Toolkit, request: Request) -> None:
    """Two major versions of CUDA's libraries cannot serve one process."""
    project = request.project
    passed = [*(c.name for c in project.checks), *(need.setting for need in project.needs)]
    on = request.matching_settings(["cuda", request.facts.machine.os], passed)
    own = {setting.name for setting in project.settings}
    for need in filter(None, map(project.need, FRAMEWORKS)):
        if library_wishes.turned_off(request, need.name) or (
            need.when and own.issuperset(names_in(need.when)) and need.when not in on
        ):
            continue
        said = python.ask(request.host, library_wishes.stated_python(request), need.identifier)
        theirs = Version.find(said.get("cuda") or "") if isinstance(said, dict) else None
        if theirs and theirs.major != toolkit.version.major:
            raise Impossible(
                f"{need.name} was built with CUDA {theirs}, and cannot work with {toolkit}.",
                Fix(
                    f"choose a CUDA {theirs.major} toolkit",
                    Change("cuda-path"),
                    f", install a {need.name} for CUDA {toolkit.version.major}, or ",
                    Change("cuda", False),
                    ".",
                ),
                option="cuda-path",
            )


FEATURE = driver.feature(LANGUAGE)
