"""The `--config`s on offer. Within an axis the last one wins completely."""

from collections.abc import Iterator
from typing import NamedTuple

from bzconf.errors import Malformed, suggest
from bzconf.plan import cpu, cpu_flags, cuda_lines, toolchain_lines
from bzconf.plan.cpu_flags import CpuFlags
from bzconf.plan.records import Config, Line, each, setting_flag
from bzconf.plan.request import Request
from bzconf.plan.selection import Selection

AXES = {
    "cpu": ("baseline", "avx", "avx2", "avx512", "native", "avx_linux", "avx_win"),
    "cc": ("gcc", "clang"),
    "cuda": ("cuda", "cuda_clang", "nocuda"),
    "mode": ("opt", "dbg"),
    "linking": ("monolithic",),
    "sanitizer": ("asan", "ubsan", "tsan", "nosan"),
    "logs": ("short_logs", "verbose_logs"),
}
NAMES = tuple(name for names in AXES.values() for name in names)


def _sanitizer(name: str, kind: str | None, reason: str) -> Config:
    flags = ["-fno-sanitize=all", *([f"-fsanitize={kind}"] if kind else [])]  # They add up.
    return Config(name, "sanitizer", (*each("copt", flags), *each("linkopt", flags)), reason)


SANITIZERS = (
    _sanitizer("asan", "address", "AddressSanitizer."),
    _sanitizer("ubsan", "undefined", "UndefinedBehaviorSanitizer."),
    _sanitizer("tsan", "thread", "ThreadSanitizer."),
    _sanitizer("nosan", None, "No sanitizer."),
)
# These add no compiler flag of ours, so the default's proof covers them.
_PLAIN = (
    Config("opt", "mode", ("--compilation_mode=opt",), "Optimise."),
    Config("dbg", "mode", ("--compilation_mode=dbg",), "Build for a debugger."),
    Config(
        "monolithic",
        "linking",
        ("--dynamic_mode=off", setting_flag("_monolithic", True)),
        "Link the project's own libraries statically.",
    ),
    Config(
        "short_logs",
        "logs",
        ("--output_filter=DONT_MATCH_ANYTHING", "--noverbose_failures"),
        "Hide compiler warnings.",
    ),
    Config(
        "verbose_logs",
        "logs",
        ("--output_filter=", "--verbose_failures"),
        "Show every warning, and each command that fails.",
    ),
)


class CpuConfig(NamedTuple):
    config: Config
    spelled: CpuFlags


def cpu_configs(selection: Selection, request: Request) -> list[CpuConfig]:
    compiler, family = selection.compiler, selection.cpu.target.family
    peers = selection.peers
    targets = {"baseline": cpu.baseline(family)}
    if family == "x86_64":
        targets |= {name: cpu.level(name) for name in ("avx", "avx2", "avx512")}
        targets["avx_win" if compiler.cl else "avx_linux"] = cpu.level("avx")
    if not selection.tools:
        targets["native"] = cpu_flags.known_to(cpu.native((request.facts.machine,)), peers)
    spelled = {n: cpu_flags.spell(t, compiler, peers, local=True) for n, t in targets.items()}
    if selection.cpu.target.kind == "native" and not request.fleet:
        spelled["native"] = selection.cpu
    others = [selection.cpu, *spelled.values()]
    return [
        CpuConfig(
            Config(
                name,
                "cpu",
                toolchain_lines.cpu_flags(flags, others),
                f"Binaries need {flags.target.needs}.",
            ),
            flags,
        )
        for name, flags in spelled.items()
    ]


def offered(selection: Selection, request: Request) -> dict[str, Config]:
    """Each config that can be written, and that the project has not defined itself."""
    configs = [item.config for item in cpu_configs(selection, request)]
    for toolchain in filter(None, (selection.toolchain, selection.other)):
        flags = toolchain_lines.compiler_flags(toolchain, selection.tools, request)
        configs.append(Config(toolchain.compiler.family, "cc", flags, f"Use {toolchain.compiler}."))
    for command in selection.cuda.commands if selection.cuda else ():
        if command.host == selection.compiler:
            flags = cuda_lines.switch_flags(command.compiler, request)
            name = "cuda_clang" if command.clang else "cuda"
            configs.append(
                Config(name, "cuda", flags, f"Build CUDA code with {command.clang or 'nvcc'}.")
            )
    configs.append(Config("nocuda", "cuda", cuda_lines.switch_flags(None, request), "No CUDA."))
    configs += [*_PLAIN, *(() if selection.compiler.cl else SANITIZERS)]
    by_name = {config.name: config for config in configs}
    gone = {*selection.left_out, *request.rc.configs}
    return {name: by_name[name] for name in NAMES if name in by_name and name not in gone}


def left_out(selection: Selection, request: Request) -> dict[str, str]:
    """Why each config that is not offered is not."""
    on_offer, theirs = offered(selection, request), request.rc.configs
    unfit = f"it does not apply to {selection.compiler.family} for {selection.compiler.triple}"
    return {
        name: f"{theirs[name]} defines it"
        if name in theirs
        else selection.left_out.get(name, unfit)
        for name in NAMES
        if name not in on_offer
    }


def default_lines(request: Request) -> Iterator[Line]:
    """The configs that a profile turns on. Ours are spelled out: one expanded twice warns."""
    ours = {config.name: config for config in (*_PLAIN, *SANITIZERS)}
    origin = f"profile {request.sheet.profile}" if request.sheet.profile else "the project"
    for name in request.sheet.configs:
        if name in request.rc.configs:
            yield Line((f"--config={name}",), f"The project's own config, for {origin}.", "profile")
        elif name in ours:
            yield Line(ours[name].flags, f"As --config={name}, for {origin}.", "profile")
        else:
            raise Malformed(
                f"{origin} turns on the config {name!r}, which nothing defines.",
                suggest(name, {*NAMES, *request.rc.configs}),
            )
