"""The CUDA runtime and NVIDIA's other libraries, each as a Dependency."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from bzconf.base.errors import Impossible
from bzconf.base.version import Requirement
from bzconf.engine import library_wishes
from bzconf.engine.request import Request
from bzconf.engine.selection import Selection
from bzconf.features.cuda import layouts
from bzconf.features.cuda.declaration import LIBRARIES
from bzconf.features.cuda.layouts import LAYOUTS
from bzconf.features.cuda.toolkits import Toolkit
from bzconf.libraries.dependency import Dependency, NotFound
from bzconf.libraries.resolve import Inquiry, Result, first_candidates, resolve
from bzconf.libraries.search import Found, Search, install_root, listed
from bzconf.machine.host import Host
from bzconf.toolchain import sources
from bzconf.toolchain.program import Program, Verdict


def runtime(toolkit: Toolkit) -> Dependency:
    """Static in a binary, but shared in a test, whose libraries cannot see the static one."""
    paths = {"shared": toolkit.home.cudart_shared, "static": toolkit.home.cudart}
    links = {os.path.basename(path): path for path in paths.values() if path}
    includes: tuple[str, ...] = ()
    if toolkit.layout != "debian":  # There the headers are in the compiler's own /usr/include.
        links["include"] = toolkit.home.include_dir
        includes = ("include", "include/cccl") if toolkit.version.major >= 13 else ("include",)
    # A kernel that starts another needs this.
    device_runtime = os.path.join(os.path.dirname(toolkit.home.cudart), "libcudadevrt.a")
    return Dependency(
        str(toolkit),
        via="cuda",
        links=links,
        includes=includes,
        linkopts=(*filter(os.path.exists, [device_runtime]), "-ldl", "-lpthread", "-lrt"),
        imports={kind: os.path.basename(path) for kind, path in paths.items() if path},
    )


def _roots(host: Host, name: str, toolkit: Toolkit | None) -> list[Path]:
    """A library of the toolkit's own must be of that very release, so it is sought only there."""
    roots = []
    if toolkit:
        root = Path(toolkit.root)
        kind = "comm_libs" if name in LIBRARIES else "math_libs"  # As the HPC SDK has them.
        beside = root.parent.parent / kind / root.name
        roots += [root, root.parent / name, beside / name if name in LIBRARIES else beside]
    if name in LIBRARIES:
        roots += [*host.conda_prefixes(), *(site / "nvidia" / name for site in host.python_sites())]
        roots += [host.root / "usr/local", host.root / "usr"]
    return roots


def search(host: Host, name: str, toolkit: Toolkit | None) -> Iterator[Dependency]:
    """The library beside the toolkit, and then on the system."""
    for root in _roots(host, name, toolkit):
        yield from layouts.below(host, name, root, toolkit)


def check_stated(request: Request) -> None:
    """Raises if a library is not below the root that was given for it."""
    for name in LIBRARIES:
        root, layout = request.answers.text(f"{name}-path"), LAYOUTS[name]
        if root and not any(layouts.below(request.host, name, install_root(Path(root)), None)):
            lack = f"include/{layout.header} with a lib{layout.stem}.so of the same version"
            raise _unusable(request, name, f"it has no {lack}")


def _find(where: Search, name: str, toolkit: Toolkit) -> Found:
    roots = where.prefixes() if where.prefix else _roots(where.host, name, toolkit)
    found = [item for root in roots for item in layouts.below(where.host, name, root, toolkit)]
    yield from (item._replace(base=runtime(toolkit)) for item in found)
    if not found:
        present = list(filter(os.path.isdir, roots)) or roots
        yield NotFound(f"{LAYOUTS[name].title} is not below {listed(present)}")


def prove(selection: Selection, toolkit: Toolkit) -> dict[str, Result]:
    """Raises if a library whose root was given does not pass."""
    request, wanted, results = selection.request, {}, {}
    for name in LAYOUTS:
        need = request.project.need(name)
        if off := need and library_wishes.turned_off(request, need.name):
            results[name] = off
            continue
        where = library_wishes.search_for(selection, need.name if need else None)
        if (
            name in LIBRARIES
            and not where.prefix
            and (root := request.answers.text(f"{name}-path"))
        ):
            where = Search(where.host, where.toolchain, where.workspace, Path(root))
        finder = partial(_find, name=name, toolkit=toolkit)
        proofs = partial(lambda found, name: [_program({name: found})], name=name)
        wanted[name] = Inquiry(where, [finder], proofs, need.version if need else Requirement())

    def prove_all(programs: Sequence[Program]) -> list[Verdict]:
        verdicts = selection.prove_all(programs)
        # A machine that builds may well have no driver.
        return [Verdict(True) if "libcuda.so.1: cannot open" in v.output else v for v in verdicts]

    # One program nearly always proves them all. Only if it fails is each proved on its own.
    first = first_candidates(wanted)
    present = {name: result.dependency for name, result in first.items() if result.dependency}
    is_sound = (
        not any(LAYOUTS[name].function for name in present) or prove_all([_program(present)])[0].ok
    )
    for name, result in (first if is_sound else resolve(wanted, prove_all)).items():
        if (
            name in LIBRARIES
            and request.answers.text(f"{name}-path")
            and result.verdict
            and not result.dependency
        ):
            raise _unusable(
                request, name, f"it does not {result.verdict.action}: {result.verdict.message}"
            )
        fix, environment = layouts.how_to_install(name, toolkit), request.host.environment
        if environment and environment.holds(toolkit.root) and LAYOUTS[name].packages:
            fix = environment.how_to_add(LAYOUTS[name].packages.split()[0])
        results[name] = result._replace(fix=fix)
    return results


def _program(found: dict[str, Dependency]) -> Program:
    """CCCL is left to the CUDA compiler, which may have a newer standard than the host's."""
    used = [LAYOUTS[name] for name in found if LAYOUTS[name].function]
    text = "".join(f"#include <{layout.header}>\n" for layout in used)
    addresses = "".join(f"(void*)&{layout.function}, " for layout in used)
    text += f"void* volatile used[] = {{{addresses}0}};\n"
    text += f"int main() {{ return used[{len(used)}] != 0; }}\n"
    program = Program(sources.quiet("main.cc", text), ("-w",), runs=True)
    for library in found.values():
        program = library._replace(base=None).added_to(program)
    base = next(iter(found.values())).base
    return base.added_to(program) if base else program


def _unusable(request: Request, name: str, problem: str) -> Impossible:
    option, title = f"{name}-path", LAYOUTS[name].title
    return Impossible(
        f"{request.answers.text(option)}{request.answers.source_note(option)} is no usable "
        f"{title}: {problem}.",
        f"give the folder that holds {title}'s include and lib folders.",
        option=option,
    )
