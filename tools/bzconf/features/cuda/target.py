"""A CUDA toolkit with the architectures to build: its commands, and what a plan gets from it."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bzconf.base.errors import Change, Fix, Impossible
from bzconf.engine import compilers
from bzconf.engine.records import Contribution, Decision, Line, Provided, Row
from bzconf.engine.request import Request
from bzconf.engine.selection import CompilerWishes, Selection
from bzconf.features.cuda import command, libraries, rules_cuda
from bzconf.features.cuda.arch import Archs, Fit, driver_is_too_old, fit_of
from bzconf.features.cuda.declaration import LIBRARIES, MIN_SM, TOOLKIT_LIBRARIES
from bzconf.features.cuda.hardware import gpus_of
from bzconf.features.cuda.toolkits import Toolkit, home_for
from bzconf.gpu.language import Advice, Command, Device, Target
from bzconf.libraries.dependency import Dependency
from bzconf.libraries.resolve import Result
from bzconf.machine.machine import Machine
from bzconf.toolchain.program import Verdict
from bzconf.workspace import settings

_TOO_NEW = re.compile(r"gcc versions later than (?P<newest>\d+)|must be less than (?P<past>\d+)")

_TO_NVCC = Change("cuda-compiler", "nvcc")


@dataclass(frozen=True)
class CudaTarget(Target):
    toolkit: Toolkit
    archs: Archs

    inputs = (
        *(f"bin/{name}" for name in ("nvcc", "nvcc.profile", "cudafe++", "fatbinary", "nvlink")),
        *("bin/ptxas", "bin/bin2c", "bin/crt/*", "targets/*/bin/*", "targets/*/include/**"),
        *("nvvm/lib64/*.so*", "targets/*/nvvm/**", "targets/*/lib/libcudadevrt.a"),
    )

    @property
    def archs_text(self) -> str:
        return str(self.archs)

    @property
    def needs(self) -> CompilerWishes:
        """A conda toolkit brings compilers along."""
        limits = {"gcc": self.toolkit.newest_gcc, "clang": self.toolkit.newest_clang}
        newest = {family: limit for family, limit in limits.items() if limit}
        return CompilerWishes(folders=(Path(self.toolkit.nvcc).parent,), newest=newest)

    def for_family(self, family: str) -> "CudaTarget":
        is_jetson = family == "aarch64" and all(arch.is_tegra for arch in self.archs.every)
        home = home_for(self.toolkit, family, is_jetson=is_jetson)
        return CudaTarget(replace(self.toolkit, home=home), self.archs)

    def is_preferred(self, request: Request) -> bool:
        return self.toolkit.root in map(os.path.realpath, request.host.conda_prefixes())

    def devices(self, machine: Machine) -> list[Device]:
        return [
            Device(
                title=str(gpu),
                arch=gpu.arch.dotted,
                has_code=self.archs.runs_on(gpu.arch),
                is_known=gpu.arch in self.toolkit.archs,
            )
            for gpu in gpus_of(machine).devices
        ]

    def driver_faults(self, machine: Machine) -> Iterator[str]:
        version, gpus = self.toolkit.version, gpus_of(machine)
        driver = f"the driver of {machine.name} ({gpus.driver or 'unknown version'})"
        if gpus.devices and driver_is_too_old(version, gpus.cuda):
            yield (
                f"{driver} runs CUDA {gpus.cuda} at most, too old for CUDA {version}: programs "
                "will build, but cannot use the GPU until it is updated."
            )
            return
        for gpu in dict.fromkeys(gpus.devices):
            if fit_of(self.archs, version, gpu.arch, gpus.cuda) == Fit.PTX_TOO_NEW:
                yield (
                    f"{gpu} would need the PTX of CUDA {version}, and {driver} reads it only up "
                    f"to {gpus.cuda}; add {gpu.arch.dotted}, or update the driver."
                )

    def warnings(self, request: Request) -> Iterator[str]:
        toolkit = self.toolkit
        for gpu in dict.fromkeys(g for one in request.machines for g in gpus_of(one).devices):
            is_newer = gpu.arch not in toolkit.archs and gpu.arch > toolkit.archs[0]
            if is_newer and self.archs.runs_on(gpu.arch):
                yield (
                    f"{gpu} is newer than CUDA {toolkit.version}. It gets PTX, which the driver "
                    "compiles when a program starts; a newer toolkit gives binary code."
                )
        if not request.answers.asked_for("cuda-path") and not self.is_preferred(request):
            for prefix in request.host.conda_prefixes():
                if os.path.exists(prefix / "bin/nvcc"):
                    yield (
                        f"using {toolkit}, not that of the active environment ({prefix}); "
                        "`bzconf explain cuda-path` says why."
                    )
        rules = rules_cuda.find(request)
        if rules and rules.downloads_toolkit:
            yield f"rules_cuda downloads a toolkit of its own ({rules.place}), which is unproved."

    def commands(self, selection: Selection, compiler: str) -> Iterator[Command]:
        """The selection's compiler as the host of nvcc, or of each clang that might serve."""
        request, host = selection.request, selection.compiler
        copts = request.answers.words("cuda-copt")
        if compiler == "nvcc":
            yield command.make(self.toolkit, self.archs, host, None, copts)
            return
        for arch in self.archs.ptx:
            if arch not in self.archs.sass:
                raise Impossible(
                    f"clang cannot build PTX without binary code ({arch}-virtual).",
                    Fix(f"write {arch.dotted}, or ", _TO_NVCC, "."),
                    option="cuda-compiler",
                )
        clangs = [host] if host.family == "clang" else compilers.installed(request, "clang")
        if not clangs:
            raise Impossible(
                "no clang was found to compile CUDA sources.",
                Fix("install clang, or ", _TO_NVCC, "."),
                option="cuda-compiler",
            )
        for clang in clangs:
            yield command.make(self.toolkit, self.archs, host, clang, copts)

    def runtime(self, selection: Selection) -> Dependency:
        return libraries.runtime(self.toolkit)

    def libraries(self, selection: Selection) -> dict[str, Result]:
        return libraries.prove(selection, self.toolkit)

    @property
    def doubtful_header(self) -> str:
        """gcc's later bug-fix releases use built-in functions that these toolkits do not know."""
        return "immintrin.h" if self.toolkit.version < (12, 6) else ""

    def host_refusal(
        self, request: Request, command: Command, verdict: Verdict
    ) -> Impossible | None:
        if not (limit := _TOO_NEW.search(verdict.output)):
            return None
        host, newest = command.host, limit["newest"] or int(limit["past"]) - 1
        source_note = request.answers.source_note("cc")
        return Impossible(
            f"{host}{source_note} is too new for CUDA {self.toolkit.version}.",
            f"install {host.family} {newest} or older, or a newer CUDA.",
            details=[f"Its nvcc takes {host.family} up to {newest}."],
            option="cc",
        )

    def advice(self, command: Command, verdict: Verdict) -> Advice | None:
        fix = Fix(_TO_NVCC, ", or use a clang that knows this CUDA and these GPUs.")
        if "curand_mtgp32_kernel.h" in verdict.message:
            fix = Fix("install cuRAND's headers, which clang needs, or ", _TO_NVCC, ".")
        return Advice(fix, "cuda-compiler") if command.clang else None

    def describe(
        self, request: Request, commands: Sequence[Command], libraries: Mapping[str, Result]
    ) -> Contribution:
        toolkit, archs = self.toolkit, self.archs
        found = {name: result.dependency for name, result in libraries.items() if result.dependency}
        compiler = request.answers.text("cuda-compiler") or "nvcc"
        floors = [f"cuda_min_sm_{number}" for number in MIN_SM if number <= archs.every[0].number]
        sass, ptx = (" ".join(arch.dotted for arch in code) or "none" for code in archs)
        summary = [
            f"{toolkit.version} ({toolkit.root}), compiled by {compiler}",
            f"binary code for {sass}; PTX for {ptx}",
            ", ".join(map(" ".join, _versions(found, LIBRARIES).items())),
        ]
        described = {
            "path": toolkit.root,
            "version": str(toolkit.version),
            "compiler": compiler,
            "sass": list(map(str, archs.sass)),
            "ptx": list(map(str, archs.ptx)),
            "libraries": _versions(found, LIBRARIES),
            "toolkit_libraries": _versions(found, TOOLKIT_LIBRARIES),
        }
        tree = rules_cuda.conventional_tree(toolkit) if rules_cuda.find(request) else None
        prefix = Path(toolkit.home.include_dir).parent
        return Contribution(
            lines=list(self._lines(request, commands, floors, found)),
            packages=[command.CLANGS_HEADERS, *([tree] if tree else [])],
            settings=[f"cuda_{compiler}", *floors],
            provided=Provided(prefixes=() if toolkit.layout == "debian" else (prefix,)),
            watched=[toolkit.nvcc, *toolkit.files],
            decisions=list(_decisions(commands, libraries)),
            summary=[Row("CUDA", summary)],
            json={"cuda": described},
        )

    def _lines(
        self,
        request: Request,
        commands: Sequence[Command],
        floors: list[str],
        found: Mapping[str, Dependency],
    ) -> Iterator[Line]:
        archs = self.archs
        codes = [*(f"sm_{arch}" for arch in archs.sass), *(f"compute_{arch}" for arch in archs.ptx)]
        if floors:
            yield Line(
                tuple(settings.flag(f"_{name}", True) for name in floors),
                f"CUDA sources get binary code (sm_) and PTX (compute_) for {', '.join(codes)}.",
                "cuda-archs",
            )
        for name, library in found.items():
            yield Line(
                (settings.flag(f"_{name}", library.label),),
                f"{name} {library.version} ({library.location}).",
                f"{name}-path" if name in LIBRARIES else name,
            )
        if rules := rules_cuda.find(request):
            clang = next((one.clang.path for one in commands if one.clang), None)
            flags = [*rules.toolkit_flags(request, self.toolkit, archs, clang)]
            flags += [rules.flag("copts", word) for word in request.answers.words("cuda-copt")]
            theirs = [word for f in request.given.applied if f.line.number for word in f.words]
            flags += rules.mirror([word for word in theirs if "=-std=" in word][-1:])
            yield Line(tuple(flags), "rules_cuda gets the same toolkit and architectures.", "cuda")


def _versions(found: Mapping[str, Dependency], names: Iterable[str]) -> dict[str, str]:
    return {name: str(found[name].version) for name in names if name in found}


def _decisions(commands: Sequence[Command], results: Mapping[str, Result]) -> Iterator[Decision]:
    for default in commands[:1]:
        yield Decision("cuda-compiler", str(default))
    for name in LIBRARIES.keys() & results.keys():
        result, found = results[name], results[name].dependency
        if found or result.verdict:
            value = f"{found.location} ({found.version})" if found else "none"
            yield Decision(f"{name}-path", value, remarks=result.misses)
