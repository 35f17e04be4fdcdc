"""HIP, as the GPU driver needs to know it."""

from collections.abc import Sequence

from bzconf.base.errors import Change, Fix, Impossible
from bzconf.engine.records import Row
from bzconf.engine.request import Request
from bzconf.features.hip import arch, hardware, installs
from bzconf.features.hip.installs import Rocm
from bzconf.features.hip.target import HipTarget
from bzconf.gpu import driver
from bzconf.gpu.language import Language, Survey
from bzconf.machine.host import Host
from bzconf.machine.machine import Machine
from bzconf.toolchain.compiler import Unusable

_COMPILERS = {"clang": "hip"}
_WITH_NO_GPU = "gfx90a"
_SOURCE = """
#include <hip/hip_runtime.h>
__global__ void bzconf_fill(float* out) { out[threadIdx.x] = sinf(*out); }
int main() { bzconf_fill<<<1, 1>>>(nullptr); return hipDeviceSynchronize(); }
"""


class Hip(Language):
    name = "hip"
    title = "HIP"
    toolkit_title = "ROCm"
    maker = "AMD"
    test_tag = "requires-gpu-amd"
    compilers = _COMPILERS
    source_name = "main.hip"
    source = _SOURCE

    def toolkits(self, host: Host) -> Sequence[Rocm | Unusable]:
        return installs.everything(host)

    def toolkit_at(self, host: Host, path: str) -> Rocm | Unusable:
        return installs.at(host, path)

    def gpu_counts(self, request: Request) -> bool:
        """Many CPUs have an AMD GPU built in, so one of this machine's counts only beside ROCm."""
        is_stated = request.fleet or request.answers.stated("hip-path")
        return bool(is_stated or installs.roots(request.host))

    def target(self, toolkit: Rocm, request: Request) -> HipTarget:
        wanted = _wanted_archs(toolkit, request)
        for name in map(arch.processor, wanted):
            if name not in toolkit.archs:
                is_known = name in toolkit.compiler_archs
                lack = "device libraries lack" if is_known else "compiler does not know"
                note = request.answers.source_note("hip-archs") or " (from the GPUs found)"
                raise Impossible(
                    f"{toolkit} cannot build for {name}{note}: its {lack} it.",
                    Fix(
                        "choose other architectures",
                        Change("hip-archs"),
                        ", or install a newer ROCm.",
                    ),
                    details=[f"It supports {', '.join(toolkit.archs)}."],
                    option="hip-archs",
                )
        return HipTarget(toolkit, tuple(arch.in_order(wanted)))

    def survey(self, host: Host, machine: Machine) -> Survey:
        everything, gpus = installs.everything(host), hardware.gpus_of(machine)
        found = [item for item in everything if isinstance(item, Rocm)]
        described = [
            {"path": r.root, "version": str(r.version), "clang": r.clang.path, "archs": r.archs}
            for r in found
        ]
        rows = [
            Row("ROCm", [f"{r}, for {r.gpu_archs[0]} to {r.gpu_archs[-1]}" for r in found]),
            Row("AMD GPUs", [*map(str, gpus.devices), *filter(None, [gpus.problem])]),
        ]
        broken = [item for item in everything if isinstance(item, Unusable)]
        return Survey(hardware.to_json(gpus) | {"rocm": described}, rows, broken)


def _wanted_archs(rocm: Rocm, request: Request) -> list[str]:
    present = [gpu.arch for one in request.machines for gpu in hardware.gpus_of(one).devices]
    if not (stated := request.answers.text("hip-archs")):
        # The GPU that is built into a CPU must not rule out the card beside it.
        wanted = [name for name in present if name in rocm.archs] or present
        return wanted or [_WITH_NO_GPU if _WITH_NO_GPU in rocm.archs else rocm.gpu_archs[-1]]
    asked = arch.parse(stated)
    if "native" in asked and not present:
        raise Impossible(
            "`native` means the AMD GPUs that are found, and none was.",
            "name the architectures, such as gfx90a, or use a snapshot of a machine with them.",
            option="hip-archs",
        )
    return [one for word in asked for one in (present if word == "native" else [word])]


LANGUAGE = Hip()
FEATURE = driver.feature(LANGUAGE)
