"""Finds OpenMP, MPI, BLAS and LAPACK, each of which has several makers."""

import os
from dataclasses import replace
from pathlib import Path

from bzconf.base.version import Version
from bzconf.libraries import from_flags, headers, linking, pkg_config, prefix
from bzconf.libraries.dependency import Dependency, NotFound
from bzconf.libraries.search import Found, Search, listed
from bzconf.state import stamp

# Their `mpi.h` would bring in C++ bindings that the standard has dropped, and need their library.
_C_INTERFACE_ONLY = ("-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX")
# What tells a wrapper where it is installed, or which of its libraries to name.
_OF_WRAPPERS = (
    *("I_MPI_ROOT", "I_MPI_LINK", "I_MPI_CC", "I_MPI_COMPILER_CONFIG_DIR", "MPICC_PROFILE"),
    *("MPICH_CC", "OPAL_PREFIX", "OPAL_LIBDIR", "OPAL_INCLUDEDIR", "OPAL_DATADIR", "OPAL_DESTDIR"),
    *("OMPI_CC", "OMPI_CPPFLAGS", "OMPI_CFLAGS", "OMPI_LDFLAGS", "OMPI_LIBS"),
)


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
    host = search.host
    host.cache.watched_variables.update(_OF_WRAPPERS)
    env = host.tool_env | stamp.matching(host.env, _OF_WRAPPERS)
    # Intel's wrapper knows its own place only by this variable, which a wheel leaves unset.
    if host.glob("impi_info", Path(wrapper).parent):
        env.setdefault("I_MPI_ROOT", str(Path(wrapper).parents[1]))
    said = host.ask([wrapper, "-show"], lambda _: search.compiler.files, env)
    if not said.ok:
        return NotFound(f"`{wrapper} -show` fails: {said.complaint}", is_broken=True)
    cflags, libs = list(_C_INTERFACE_ONLY), list[str]()
    for flag in from_flags.grouped(from_flags.split(said.stdout)[1:]):  # Its compiler is first.
        is_for_linker = flag[0].startswith(("-l", "-L", "-Wl,", "-Xlinker", "/"))
        (libs if is_for_linker else cflags).extend(flag)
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
        there = replace(search, prefix=place)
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
