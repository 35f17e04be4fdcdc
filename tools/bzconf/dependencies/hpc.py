"""Finds OpenMP, MPI, BLAS and LAPACK, each of which has several makers."""

import itertools
import os
from pathlib import Path

from bzconf.base.version import Version
from bzconf.dependencies import from_flags, headers, linking, pkg_config, prefix
from bzconf.dependencies.dependency import Dependency, NotFound
from bzconf.dependencies.search import Found, Search, listed

# Their `mpi.h` would bring in C++ bindings that the standard has dropped, and need their library.
_C_INTERFACE_ONLY = ("-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX")


def find_openmp(search: Search) -> Found:
    """The compiler's own; then for clang, whose runtime is a package apart, a prefix's."""
    compiler = search.compiler
    base = Dependency("OpenMP", compiler.version, "compiler", compiler.path)
    if compiler.family == "msvc":
        yield base._replace(copts=("/openmp",))
        return
    is_clang = compiler.family == "clang"
    runtime = "omp" if is_clang else "gomp"
    if not search.prefix and not compiler.apple:
        home = Path(os.path.realpath(compiler.path)).parents[1] / "lib"
        file = linking.find(search, runtime, [*search.toolchain.binutils.library_dirs, str(home)])
        libs = [f"-Wl,-rpath,{os.path.dirname(os.path.realpath(file))}"] if file else []
        own = base._replace(files=(file,) if file else ())
        yield from_flags.build(search, own, ["-fopenmp"], [] if compiler.cross else libs)
    places = search.prefixes() if is_clang or search.prefix else []
    if compiler.apple and not search.prefix:
        places += [Path("/opt/homebrew/opt/libomp"), Path("/usr/local/opt/libomp")]
    for place in places:
        if file := linking.find(search, runtime, list(map(str, search.library_dirs(place)))):
            cflags = [f"-I{header.parent}" for header in search.host.glob("include/omp.h", place)]
            # Apple's clang refuses the plain flag, and the others would link their own runtime.
            cflags += ["-Xclang", "-fopenmp"] if is_clang else ["-fopenmp"]
            found = from_flags.build(search, base._replace(location=file), cflags, [file])
            if isinstance(found, Dependency):
                found = found._replace(linkopts=tuple(w for w in found.linkopts if w != "-fopenmp"))
            yield found
        elif search.prefix:
            yield NotFound(f"there is no lib{runtime} below {place}")


def find_mpi(search: Search) -> Found:
    """By its compiler wrapper, which belongs to the `mpirun` beside it; else by pkg-config."""
    wrappers = []
    if search.prefix or not search.compiler.cross:
        name = search.host.variable("MPICC") or "mpicc"
        wrappers = search.programs(name, "MPI_HOME", "I_MPI_ROOT")
        if not wrappers:
            yield search.no_program(name)
    for wrapper in wrappers:
        yield _from_wrapper(search, wrapper)
    for package in ("ompi-c", "mpich"):
        for found in pkg_config.find(search, package):
            if isinstance(found, Dependency):
                macros = (flag.removeprefix("-D") for flag in _C_INTERFACE_ONLY)
                yield found._replace(defines=(*found.defines, *macros))


def _from_wrapper(search: Search, wrapper: str) -> Dependency | NotFound:
    said = search.host.ask([wrapper, "-show"], lambda _: search.compiler.files)
    if not said.ok:
        return NotFound(f"`{wrapper} -show` fails: {said.complaint}")
    cflags, libs = list(_C_INTERFACE_ONLY), list[str]()
    words = from_flags.split(said.stdout)
    for before, word in itertools.pairwise(words):  # The first is its compiler.
        is_for_linker = (
            word.startswith(("-l", "-L", "-Wl,", "-Xlinker", "/")) or before == "-Xlinker"
        )
        (libs if is_for_linker and before != "-isystem" else cflags).append(word)
    header = headers.locate(search, [w[2:] for w in cflags if w.startswith("-I")], "mpi.h")
    stated_in = [Path(header)] if header else []
    version: Version | None = None
    for maker in ("OMPI", "I_MPI", "MVAPICH2?", "MPICH"):  # The last three all state MPICH's too.
        version = version or prefix.version_in(stated_in, maker)
    folder, name = os.path.split(wrapper)
    launcher = search.host.glob(name.replace("mpicc", "mpiexec"), Path(folder))
    base = Dependency("MPI", version, "mpicc", wrapper, files=(wrapper, *map(str, stated_in)))
    return from_flags.build(search, base._replace(program=listed(launcher)), cflags, libs)


def find_blas(search: Search, name: str) -> Found:
    """`name` is blas or lapack. Both go through the makers in one order, so that they agree."""
    makers = {
        "mkl-sdl": ["mkl_rt"],
        "openblas": ["openblas"],
        name: list(dict.fromkeys([name, "blas"])),
    }
    places = search.prefixes("MKLROOT")
    for place in places:
        there = Search(search.host, search.toolchain, search.workspace, place)
        for package, libraries in makers.items():
            yield from _only_finds(pkg_config.find(there, package))
            yield from _only_finds(prefix.find(there, libraries[0], (), libraries))
    if not search.prefix:
        for package in ("mkl-sdl", "mkl-sdl-lp64", "openblas", f"{name}-netlib", name):
            yield from _only_finds(pkg_config.find(search, package))
        usual = search.toolchain.binutils.library_dirs
        for libraries in makers.values():
            if linking.find(search, libraries[0], usual):
                yield from _only_finds(prefix.find(search, libraries[0], (), libraries))
    where = [*places, *([] if search.prefix else ["pkg-config's and the compiler's folders"])]
    yield NotFound(f"no usable MKL, OpenBLAS or reference {name.upper()} is in {listed(where)}")


def _only_finds(found: Found) -> Found:
    return (item for item in found if isinstance(item, Dependency))
