"""Facts and plans in a few lines for a person, 80 columns wide."""

import textwrap
from collections.abc import Iterable, Iterator

from bzconf.answers.option import show
from bzconf.model.cpu import settings_of
from bzconf.model.tools import Facts, Library
from bzconf.plan.assemble import Plan

_LABEL = 10


def rows(label: str, values: Iterable[str]) -> Iterator[str]:
    for index, value in enumerate(values):
        yield from textwrap.wrap(
            value,
            79,
            initial_indent=("" if index else label).ljust(_LABEL),
            subsequent_indent=" " * _LABEL,
            break_long_words=False,
            break_on_hyphens=False,
        )


def of_facts(facts: Facts, libraries: Iterable[Library] = ()) -> list[str]:
    machine, gpus, (cpus, memory) = facts.machine, facts.machine.gpus, facts.resources
    features = " ".join(settings_of(machine.cpu.usable)) or "no vector extensions"
    compilers = [
        str(c) + (f", for {c.cpu_family}" if c.cpu_family != machine.cpu.family else "")
        for c in facts.compilers
    ]
    devices = [f"{gpu.name}, compute capability {gpu.arch.dotted}" for gpu in gpus.devices]
    devices += [gpus.problem] if gpus.problem else []
    driver = f"{gpus.driver}" + (f", for CUDA up to {gpus.cuda}" if gpus.cuda else "")
    toolkits = [
        f"{t}, for {t.archs[0].dotted} to {t.archs[-1].number / 10}" for t in facts.toolkits
    ]
    bazel = f"{facts.bazel.installed or 'unknown version'} ({facts.bazel.path})"
    broken = (*facts.broken_compilers, *facts.broken_toolkits)
    return [
        *rows(
            "System",
            [f"{machine.os}, {cpus} CPUs" + (f", {memory / 1024:.1f} GB" if memory else "")],
        ),
        *rows("CPU", [f"{machine.cpu.model} ({machine.cpu.family}): {features}"]),
        *rows("Compilers", compilers or ["none found"]),
        *rows("CUDA", toolkits or ["no toolkit found"]),
        *rows("Libraries", (f"{item.name} {item.version} ({item.shared})" for item in libraries)),
        *rows("GPUs", devices or ["none found"]),
        *rows("Driver", [driver] if gpus.driver else []),
        *rows("Bazel", [bazel if facts.bazel.path else "not found"]),
        *rows("Unusable", (f"{item.path} {item.reason}" for item in broken)),
    ]


def of_plan(plan: Plan) -> list[str]:
    selection, target, data = plan.selection, plan.selection.cpu.target, plan.to_json()
    linker = f", linking with {selection.toolchain.linker}" if selection.toolchain.linker else ""
    cuda = ["off" + ("; --config=cuda turns it on" if "cuda" in plan.configs else "")]
    if (chosen := selection.cuda) and chosen.enabled:
        sass, ptx = (
            " ".join(a.dotted for a in code) for code in (chosen.archs.sass, chosen.archs.ptx)
        )
        cuda = [
            f"{chosen.toolkit.version} ({chosen.toolkit.root}), compiled by {chosen.compiler}",
            f"binary code for {sass or 'none'}; PTX for {ptx or 'none'}",
            ", ".join(f"{library.name} {library.version}" for library in chosen.libraries),
        ]
    options, checks = (
        " ".join(
            f"{name}={show(value)}" for name, value in data[kind].items() if value not in (None, "")
        )
        for kind in ("options", "checks")
    )
    return [
        *rows("Profile", [plan.request.sheet.profile or ""]),
        *rows("Compiler", [f"{selection.compiler}{linker}"]),
        *rows("CPU", [f"{target.name}: binaries need {target.needs}"]),
        *rows("CUDA", cuda),
        *rows("Options", [options]),
        *rows("Checks", [checks]),
        *rows("Configs", [" ".join(plan.configs)]),
    ]


def next_step(plan: Plan) -> str:
    return ("" if plan.request.facts.bazel.path else "install Bazel, then ") + "bazel build //..."
