"""A Selection to the Plan that is written, printed and explained."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from bzconf.answers.option import show
from bzconf.model.cpu import settings_of
from bzconf.plan import (
    configs,
    cpu,
    cpu_flags,
    cuda,
    cuda_lines,
    execution,
    project_lines,
    tag_filters,
    toolchain_lines,
)
from bzconf.plan.records import Decision, Line, MachinePackage
from bzconf.plan.request import Request
from bzconf.plan.selection import Selection
from bzconf.rcfile.reader import RcLine
from bzconf.workspace import LATE_RC, PROJECT_FILE, RC


@dataclass(frozen=True)
class Plan:
    request: Request
    selection: Selection
    lines: tuple[Line, ...]
    late_lines: tuple[Line, ...] | None  # None unless the project needs a second import.
    packages: tuple[MachinePackage, ...]
    decisions: tuple[Decision, ...]
    left_out: Mapping[str, str]
    warnings: tuple[str, ...]

    @property
    def configs(self) -> list[str]:
        return [name for name in configs.NAMES if name not in self.left_out]

    @property
    def all_lines(self) -> list[RcLine]:
        """Every line that Bazel reads once this plan is written."""
        rc, ours = self.request.rc, {RC: as_rc_lines(self.lines)}
        late = as_rc_lines(self.late_lines or (), LATE_RC)
        return rc.around(ours | {LATE_RC: late}) if rc.imports(LATE_RC) else rc.around(ours) + late

    def to_json(self) -> dict[str, Any]:
        request, selection = self.request, self.selection
        compiler, target, chosen = selection.compiler, selection.cpu.target, selection.cuda
        settings = project_lines.matching_settings(selection, request)
        return {
            "cc": {
                "path": compiler.path,
                "family": compiler.family,
                "version": str(compiler.version),
                "linker": selection.toolchain.linker,
            },
            "cpu": {
                "target": target.name,
                "family": target.family,
                "flags": list(selection.cpu.flags),
                "features": settings_of(target.features),
                "llvm": cpu_flags.llvm(selection.cpu, request.facts.machine.os),
            },
            "cuda": {
                "path": chosen.toolkit.root,
                "version": str(chosen.toolkit.version),
                "compiler": chosen.compiler,
                "sass": list(map(str, chosen.archs.sass)),
                "ptx": list(map(str, chosen.archs.ptx)),
                "libraries": {library.name: str(library.version) for library in chosen.libraries},
            }
            if chosen and chosen.enabled
            else None,
            "options": {
                option.identifier: project_lines.in_force(option, request, settings)
                for option in request.project.own_options
            },
            "checks": {check.name: check.name in settings for check in request.project.checks},
            "os": request.facts.machine.os,
            "profile": request.sheet.profile,
            "settings": sorted(settings),
            "configs": self.configs,
            "jobs": execution.jobs(request, selection.cuda_on)[0],
        }


def default_lines(selection: Selection, request: Request) -> list[Line]:
    """The lines that decide what a plain `bazel build` compiles, and how."""
    return [
        *toolchain_lines.lines(selection, request),
        *cuda_lines.lines(selection.cuda, request),
        *project_lines.lines(selection, request),
        *configs.default_lines(request),
    ]


def as_rc_lines(lines: tuple[Line, ...] | list[Line], file: str = RC) -> list[RcLine]:
    return [RcLine(file, 0, line.command, line.config, line.flags) for line in lines]


def assemble(
    selection: Selection, request: Request, remarks: Mapping[str, list[str]], warnings: list[str]
) -> Plan:
    lines = [*default_lines(selection, request), *execution.lines(selection, request)]
    filters = tuple(tag_filters.lines(request, as_rc_lines(lines)))
    late = tag_filters.must_come_last(request.rc.lines)
    lines += [] if late else filters
    lines += [config.line() for config in configs.offered(selection, request).values()]
    results = selection.toolchain.checks
    packages = [
        *(cuda_lines.packages(selection.cuda, request) if selection.cuda else []),
        *map(toolchain_lines.alias_package, selection.compilers),
        toolchain_lines.cross_package(selection, request) if selection.tools else None,
        *(project_lines.check_package(c, results[c.name]) for c in request.project.checks),
    ]
    return Plan(
        request,
        selection,
        tuple(
            line._replace(flags=cuda_lines.with_host_copts(line.flags, request)) for line in lines
        ),
        filters if late else None,
        tuple(filter(None, packages)),
        tuple(
            decision._replace(remarks=(*decision.remarks, *remarks.get(decision.name, ())))
            for decision in _decisions(selection, request)
        ),
        configs.left_out(selection, request),
        (*warnings, *_warnings(selection, request)),
    )


def _warnings(selection: Selection, request: Request) -> Iterator[str]:
    here, target = request.facts.machine, selection.cpu.target
    if not request.fleet and not selection.tools and (lack := cpu.lacks(here, target)):
        yield f"binaries for {target.name} will not run on this machine: {lack}."
    for machine in request.fleet:
        if not selection.tools and here.glibc and machine.glibc and machine.glibc < here.glibc:
            yield (
                f"{machine.name} has glibc {machine.glibc}, older than the {here.glibc} here; "
                "check the binaries with `bzconf audit`."
            )
    if selection.cuda and selection.cuda.enabled:
        yield from cuda.warnings(selection.cuda.toolkit, selection.cuda.archs, request)
    yield from project_lines.unmet(selection, request)
    yield from execution.warnings(request)


def _decisions(selection: Selection, request: Request) -> Iterator[Decision]:
    sheet, chosen = request.sheet, selection.cuda
    values = {
        "cc": str(selection.compiler),
        "cpu": selection.cpu.target.name,
        "cuda": "on" if selection.cuda_on else "off",
    }
    sources = {"cuda": sheet[cuda.switched_on_by(sheet) or "cuda"].source}
    count, sources["jobs"] = execution.jobs(request, selection.cuda_on)
    values["jobs"] = str(count)
    if chosen:
        values["cuda-path"], values["cuda-archs"] = str(chosen.toolkit), str(chosen.archs)
        values["cuda-compiler"] = str(chosen.commands[0].clang or "nvcc")
        values |= {f"{lib.name}-path": f"{lib.shared} ({lib.version})" for lib in chosen.libraries}
    settings = project_lines.matching_settings(selection, request)
    for name, option in sheet.options.items():
        remarks = [lost.message for lost in sheet.lost if lost.option == name]
        remarks += cpu.remarks(request, selection.cpu.target) if name == "cpu" else ()
        if name == "cuda" and not selection.cuda_on and not sheet.stated(name):
            remarks.append(selection.left_out.get("cuda", "no GPU was found"))
        if option.when and option.when not in settings:
            remarks.append(f"not in force: it needs {option.when}")
        stated = "none" if sheet[name].value is None else show(sheet[name].value)
        yield Decision(
            name, values.get(name, stated), sources.get(name, sheet[name].source), tuple(remarks)
        )
    for name, result in selection.toolchain.checks.items():
        why = tuple(filter(None, [result.message]))
        yield Decision(name, show(name in settings), f"a check of {PROJECT_FILE}", why)
    yield Decision("profile", sheet.profile or "none", PROJECT_FILE)
    yield Decision("cxx", request.project.cxx or "Bazel's default", PROJECT_FILE)
    gpus = len(request.facts.machine.gpus.devices)
    yield Decision(
        "tests", "all" if gpus else f"not those tagged {tag_filters.TAG}", f"{gpus} GPUs found"
    )
