"""The compilers and toolkits that the answers allow, best first."""

from collections import defaultdict
from collections.abc import Iterator

from bzconf.errors import Impossible
from bzconf.model.tools import Compiler, Toolkit, Unusable
from bzconf.plan import compilers, cpu, cuda
from bzconf.plan.cuda_commands import CudaCommand
from bzconf.plan.request import Request
from bzconf.probe.prober import Prober


class Candidates:
    """`remarks` gathers what was passed over and why, by the name of the option."""

    def __init__(self, request: Request, prober: Prober) -> None:
        self.request = request
        self.target = cpu.choose(request)
        self.cross = self.target.family != request.facts.machine.cpu.family
        self.remarks: defaultdict[str, list[str]] = defaultdict(list)
        self.cuda_refusals: list[Impossible] = []
        self._prober = prober
        self._known = list(request.facts.compilers)
        self._stated_toolkit = None
        wanted = cuda.intent(request.sheet, has_gpu=False) != cuda.Intent.OFF
        if wanted and (path := request.sheet.text("cuda-path")):
            self._stated_toolkit = prober.toolkit(path)
        if isinstance(self._stated_toolkit, Toolkit):
            beside = prober.compilers_beside(self._stated_toolkit)
            self._known += [compiler for compiler in beside if compiler not in self._known]
        for item in request.facts.broken_compilers:
            self.pass_over("cc", item.path, f"it {item.reason}")
        for item in request.facts.broken_toolkits:
            self.pass_over("cuda-path", item.path, f"it {item.reason}")

    def pass_over(self, option: str, what: object, why: str) -> None:
        if (remark := f"passed over {what}: {why.rstrip('.')}") not in self.remarks[option]:
            self.remarks[option].append(remark)

    def installed(self, family: str, cpu_family: str | None = None) -> list[Compiler]:
        """Every compiler of a family that the project allows, whatever `--cc` says."""
        wanted = cpu_family or self.target.family
        ranked = compilers.rank(c for c in self._known if c.family == family)
        return [c for c in ranked if not compilers.objection(c, wanted, self.request)]

    def hosts(self) -> list[Compiler]:
        """The compilers that `--cc` allows. Raises if there is none."""
        sheet = self.request.sheet
        stated = sheet.text("cc")
        family = stated.lower() if stated.lower() in compilers.FAMILIES else None
        if stated and not family:
            pool = [self._named(stated)]
        else:
            pool = [c for c in self._known if family in (None, c.family)]
            pool = compilers.rank(pool, "clang" if sheet.text("cuda-compiler") == "clang" else None)
        objections = {}
        for compiler in map(self._retargeted, pool):
            objections[compiler] = compilers.objection(compiler, self.target.family, self.request)
        for compiler, why in objections.items():
            if why and compiler.cpu_family == self.target.family:
                self.pass_over("cc", compiler, why)
        usable = [compiler for compiler, why in objections.items() if not why]
        if not usable:
            raise self._no_compiler(family, objections)
        return sorted(usable, key=lambda compiler: bool(compiler.target_flags))

    def _named(self, stated: str) -> Compiler:
        found = self._prober.compiler(stated)
        if isinstance(found, Unusable):
            cause = f"the compiler {stated}{self.request.sheet.credit('cc')} {found.reason}."
            raise Impossible(cause, found.fix, option="cc")
        return found

    def _retargeted(self, compiler: Compiler) -> Compiler:
        if self.cross and compiler.family == "clang" and compiler.cpu_family != self.target.family:
            found = self._prober.retarget(compiler, self.target.family)
            return found if isinstance(found, Compiler) else compiler
        return compiler

    def _no_compiler(
        self, family: str | None, objections: dict[Compiler, str | None]
    ) -> Impossible:
        credit = self.request.sheet.credit("cc")
        near = sorted(objections, key=lambda compiler: compiler.cpu_family != self.target.family)
        if self.cross and not (near and near[0].cpu_family == self.target.family):
            triple = f"{self.target.family.replace('ppc', 'powerpc')}-linux-gnu"
            which = (
                f"the compiler {self.request.sheet.text('cc')}{credit} is no"
                if credit
                else "there is no"
            )
            return Impossible(
                f"{which} cross compiler for {self.target.family}.",
                f"install one, such as the package g++-{triple.replace('_', '-')}.",
                option="cc",
            )
        if near:
            wanted = self.request.project.requirement(near[0].family)
            return Impossible(
                f"{near[0]}{credit} cannot be used: {objections[near[0]]}.",
                f"install {f'{near[0].family} {wanted}'.strip()}, and name it with --cc.",
                option="cc",
            )
        broken = [
            f"{u.path} {u.reason}."
            for u in self.request.facts.broken_compilers
            if (family or "") in u.path
        ]
        return Impossible(
            f"no working {family or 'C++ compiler'}{credit} was found.",
            f"install {'clang' if family == 'clang' else 'g++'}, or give its path with --cc.",
            details=broken[:2],
            option="cc",
        )

    def commands(self, hosts: list[Compiler]) -> Iterator[CudaCommand]:
        """Each way to compile CUDA that no tool rules out. The rest go to `cuda_refusals`."""
        try:
            toolkits = self._toolkits()
        except Impossible as refusal:
            self.cuda_refusals.append(refusal)
            return
        use_clang = self.request.sheet.text("cuda-compiler") == "clang"
        for toolkit in toolkits:
            try:
                archs = cuda.archs_for(toolkit, self.request)
            except Impossible as refusal:
                self.refuse_cuda("cuda-path", toolkit, refusal)
                continue
            for host in hosts:
                try:
                    yield from self.pairings(CudaCommand(toolkit, archs, host), use_clang)
                except Impossible as refusal:
                    self.refuse_cuda("cc", f"{host} for CUDA {toolkit.version}", refusal)

    def refuse_cuda(self, option: str, what: object, refusal: Impossible) -> None:
        self.cuda_refusals.append(refusal)
        self.pass_over(option, what, refusal.summary)

    def pairings(self, command: CudaCommand, use_clang: bool) -> list[CudaCommand]:
        """The commands for `command`'s host with nvcc, or with each clang that might serve."""
        host, toolkit = command.host, command.toolkit
        if use_clang:
            clangs = [host] if host.family == "clang" else self.installed("clang")
            if not clangs:
                raise Impossible(
                    "no clang was found to compile CUDA sources.",
                    "install clang, or pass --cuda-compiler nvcc.",
                    option="cuda-compiler",
                )
            command._replace(clang=clangs[0]).check()
            return [command._replace(clang=clang) for clang in clangs]
        if newest := compilers.host_limit(toolkit, host):
            raise Impossible(
                f"{host}{self.request.sheet.credit('cc')} is too new for CUDA {toolkit.version}.",
                f"install {host.family} {newest} or older, or a newer CUDA.",
                details=[f"Its nvcc takes {host.family} up to {newest}."],
                option="cc",
            )
        return [command._replace(clang=None)]

    def _toolkits(self) -> list[Toolkit]:
        request, stated = self.request, self._stated_toolkit
        if self.cross or request.facts.machine.os != "linux":
            raise Impossible(
                "bzconf builds CUDA code only on Linux, for the CPU family that it runs on.",
                "pass --no-cuda, or configure on such a machine.",
                option="cuda",
            )
        if isinstance(stated, Unusable):
            raise Impossible(
                f"the CUDA toolkit {stated.path}{request.sheet.credit('cuda-path')} "
                f"{stated.reason}.",
                stated.fix,
                option="cuda-path",
            )
        if not stated and not request.facts.toolkits:
            raise Impossible(
                "no CUDA toolkit was found.",
                "install one, give its root with --cuda-path, or pass --no-cuda.",
                details=self.remarks["cuda-path"][:2],
                option="cuda-path",
            )
        return [stated] if stated else cuda.rank(request.facts.toolkits, request)
