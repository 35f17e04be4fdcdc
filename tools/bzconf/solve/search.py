"""Finds the best combination of tools that passes the proof. What was stated stays fixed."""

import dataclasses

from bzconf.answers.sheet import Answer, Origin
from bzconf.errors import BzconfError, Impossible
from bzconf.model.tools import Compiler
from bzconf.plan import assemble, compilers, cpu, cpu_flags, cuda
from bzconf.plan.assemble import Plan
from bzconf.plan.cuda import Intent
from bzconf.plan.cuda_commands import CudaCommand
from bzconf.plan.request import Request
from bzconf.plan.selection import Cuda, Selection, Toolchain
from bzconf.probe.libraries import KINDS
from bzconf.probe.prober import Prober
from bzconf.prove.prover import Prover
from bzconf.solve.candidates import Candidates
from bzconf.solve.offers import Offers, first, other_compilers
from bzconf.solve.trial import Trial
from bzconf.workspace import PROJECT_FILE

_LIBRARY_OPTIONS = tuple(f"{name}-path" for name in KINDS)


def solve(request: Request, prober: Prober, prover: Prover) -> Plan:
    _check_bazel(request)
    cpu.check_copts(request)
    if (folder := request.sheet.text("disk-cache")) and not prober.can_write(folder):
        cause = f"{folder}{request.sheet.credit('disk-cache')} is no folder that you can write."
        raise Impossible(cause, "choose another for --disk-cache.")
    try:
        search = _Search(request, prober, prover)
        selection = search.run()
    except Impossible as refusal:
        if change := _smallest_change(refusal, request, prober, prover):
            refusal.fix = f"{change}, or {refusal.fix}"
        raise
    return assemble.assemble(selection, request, search.candidates.remarks, search.warnings)


def try_default(request: Request, prober: Prober, prover: Prover) -> Selection:
    """The default configuration alone, which is all that a question needs."""
    return _Search(request, prober, prover, offers=False).run()


def _check_bazel(request: Request) -> None:
    version, wanted = request.facts.bazel.version, request.project.requirement("bazel")
    if version and not wanted.allows(version):
        raise Impossible(
            f"{PROJECT_FILE} requires Bazel {wanted}, and this is Bazel {version}.",
            f"install Bazel {wanted}, or use Bazelisk with a .bazelversion that names one.",
        )
    if version and version.major < 6:
        raise Impossible(f"Bazel {version} is too old.", "install Bazel 6 or later.")


def _smallest_change(
    refusal: Impossible, request: Request, prober: Prober, prover: Prover
) -> str | None:
    """One stated tool to replace, if that is all it takes. The replacement is proved too."""
    if refusal.option not in ("cc", "cuda-path", "cuda-archs", "cuda-compiler"):
        return None
    sheet = request.sheet
    if cuda.switched_on_by(sheet):
        sheet = sheet.having("cuda", Answer(True, Origin.FLAG, "--cuda"))
    for name in sorted(("cuda-path", "cc"), key=lambda name: name != refusal.option):
        if not sheet.stated(name):
            continue
        try:
            relaxed = dataclasses.replace(request, sheet=sheet.without(name))
            found = try_default(relaxed, prober, prover)
        except BzconfError:
            continue
        if name == "cc":
            compiler = found.compiler
            return f"pass --cc {compiler.path} ({compiler.family} {compiler.version}), which works"
        if found.cuda and found.cuda.enabled:
            toolkit = found.cuda.toolkit
            return f"pass --cuda-path {toolkit.root} (CUDA {toolkit.version}), which works"
    return None


class _Search:
    def __init__(
        self, request: Request, prober: Prober, prover: Prover, offers: bool = True
    ) -> None:
        self.candidates = Candidates(request, prober)
        self.warnings: list[str] = []
        self._request = request
        self._prober = prober
        self._trial = Trial(request, prover)
        self._offers = offers
        self._failed_proofs: list[Impossible] = []

    def run(self) -> Selection:
        request, sheet = self._request, self._request.sheet
        hosts, wish = self.candidates.hosts(), cuda.intent(sheet, bool(request.gpus))
        if wish != Intent.OFF and (problem := request.facts.machine.gpus.problem):
            self.warnings.append(f"{problem.rstrip('.')}.")
        if wish in (Intent.REQUIRED, Intent.AUTOMATIC) and (found := self._with_cuda(hosts, True)):
            return self._reported(found, hosts)
        if wish == Intent.REQUIRED:
            raise self._cuda_refusal()
        plain = first(hosts, self._default)
        if not self._offers:
            return plain
        if wish == Intent.OPTIONAL and (found := self._with_cuda([plain.compiler], False)):
            return self._reported(found, hosts)
        why = f"CUDA is off{sheet.credit('cuda')}"
        if wish == Intent.OFF:
            self.warnings += cuda.unused(sheet)
        else:
            why = self._explain_no_cuda(wish)
        plain = dataclasses.replace(plain, left_out=dict.fromkeys(("cuda", "cuda_clang"), why))
        return self._reported(self._complete(plain), hosts)

    def _explain_no_cuda(self, wish: Intent) -> str:
        refusal, sheet = self._cuda_refusal(), self._request.sheet
        if any(sheet[name].origin < Origin.AMBIENT for name in _LIBRARY_OPTIONS):
            raise refusal
        why = refusal.summary
        if wish == Intent.AUTOMATIC:
            self.warnings.append(f"there is a GPU, but CUDA is off: {why} Fix: {refusal.fix}")
        elif sheet.stated("cuda-path"):
            self.warnings.append(f"--config=cuda is left out: {why}")
        return why

    def _cuda_refusal(self) -> Impossible:
        """The refusal of the combination that came nearest to working."""
        ruled_out = self.candidates.cuda_refusals
        return (*self._failed_proofs, *(r for r in ruled_out if r.option == "cc"), *ruled_out)[0]

    def _with_cuda(self, hosts: list[Compiler], enabled: bool) -> Selection | None:
        for command in self.candidates.commands(hosts):
            try:
                return self._complete(self._default(command.host, command, enabled))
            except Impossible as refusal:
                if refusal.option in _LIBRARY_OPTIONS:
                    raise
                self._failed_proofs.append(refusal)
                what = f"{command.toolkit} with {command.clang or command.host}"
                self.candidates.refuse_cuda("cuda-path", what, refusal)
        return None

    def _default(
        self, host: Compiler, command: CudaCommand | None = None, enabled: bool = False
    ) -> Selection:
        """The default configuration, with all but its CUDA command proved."""
        candidates, request = self.candidates, self._request
        clang = [command.clang] if command and command.clang else []
        peers = (*other_compilers(candidates, host, command)[:1], *clang)
        spelled = cpu_flags.spell(candidates.target, host, peers, local=not request.fleet)
        chosen = Cuda(enabled, (command,)) if command else None
        try:
            tools = self._tools(host) if candidates.cross else None
            draft = Selection(Toolchain(host), spelled, peers, chosen, tools)
            self._trial.start_cuda(draft)
            return self._trial.toolchain(draft)
        except Impossible as refusal:
            candidates.pass_over("cc", host, refusal.summary)
            raise

    def _tools(self, cross: Compiler) -> Toolchain:
        """Of the same family as the cross compiler, since tool builds see the same `:gcc`."""
        here = self._request.facts.machine.cpu.family
        missing = Impossible(
            f"a cross build with {cross.family} also needs a {cross.family} for this machine.",
            "install one: it compiles the tools that run during the build.",
        )
        return first(self.candidates.installed(cross.family, here), self._trial.tools, missing)

    def _complete(self, default: Selection) -> Selection:
        if self._offers:
            return Offers(default, self.candidates, self._trial, self._prober).prove()
        if default.cuda:
            self._trial.cuda(default.cuda.commands[0], default)
        return default

    def _reported(self, found: Selection, hosts: list[Compiler]) -> Selection:
        """Say so if the usual compiler had to give way, and note what merely ranked lower."""
        candidates, request = self.candidates, self._request
        usual = hosts[0]
        if not request.sheet.stated("cc") and not candidates.cross:
            usual = next((c for c in compilers.rank(request.facts.compilers) if c.on_path), usual)
        whys = [
            remark
            for remark in candidates.remarks["cc"]
            if remark.startswith(f"passed over {usual}")
        ]
        whys += [remark for remark in candidates.remarks["cuda-path"] if f"with {usual}:" in remark]
        if usual != found.compiler and whys:
            self.warnings.append(f"using {found.compiler}, having {whys[0]}.")
        for host in hosts[hosts.index(found.compiler) + 1 :]:
            candidates.pass_over("cc", host, "it ranks lower")
        if found.cuda and not request.sheet.stated("cuda-path"):
            ranked = cuda.rank(request.facts.toolkits, request)
            for toolkit in ranked[ranked.index(found.cuda.toolkit) + 1 :]:
                try:
                    cuda.archs_for(toolkit, request)
                    why = "it is older, or fits the GPUs or the driver less well"
                except Impossible as refusal:
                    why = refusal.summary
                candidates.pass_over("cuda-path", toolkit, why)
        return found
