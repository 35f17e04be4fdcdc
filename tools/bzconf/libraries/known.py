"""The dependencies that bzconf knows by name: how each is found, proved and installed."""

from functools import partial
from typing import NamedTuple

from bzconf.base import system
from bzconf.libraries import hpc, python
from bzconf.libraries.search import Finder
from bzconf.toolchain.sources import refuse_if


class Known(NamedTuple):
    """`source` is C++ that must compile; and, if it has a `main`, link and exit with 0."""

    finder: Finder
    source: str
    fix: str


# With another compiler's runtime, clang defines the macro and then runs on one thread.
_OPENMP = (
    refuse_if("!defined(_OPENMP)", "its flag does not reach the compiler; pass it with --copt")
    + """
#include <omp.h>
#include <stdio.h>
int main() {
  int threads = 0;
#pragma omp parallel num_threads(2) reduction(+ : threads)
  threads += omp_get_num_threads() > 1;
  return threads ? 0 : puts("error: a parallel region runs on one thread");
}
"""
)
_MPI = """
#include <mpi.h>
int main() { int major, minor; return MPI_Get_version(&major, &minor); }
"""
# A library with 64-bit integers reads each `{1, -1}` as one negative number, and does nothing.
_TOO_WIDE = 'puts("error: its integers have 64 bits, and the usual interface has 32")'
_BLAS = f"""
#include <stdio.h>
extern "C" double ddot_(const int*, const double*, const int*, const double*, const int*);
extern "C" void dgemm_(const char*, const char*, const int*, const int*, const int*, const double*,
    const double*, const int*, const double*, const int*, const double*, double*, const int*,
    unsigned long, unsigned long);
int main() {{
  const int n[2] = {{1, -1}}; const double one = 1, a = 2, b = 3; double c = 1;
  if (ddot_(n, &a, n, &b, n) != 6) return {_TOO_WIDE};
  dgemm_("N", "N", n, n, n, &one, &a, n, &b, n, &one, &c, n, 1, 1);
  return c != 7;
}}
"""
_LAPACK = f"""
#include <stdio.h>
extern "C" void dlacpy_(const char*, const int*, const int*, const double*, const int*, double*,
    const int*, unsigned long);
extern "C" void dgesv_(const int*, const int*, double*, const int*, int*, double*, const int*,
    int*);
int main() {{
  const int n[2] = {{1, -1}}; const double six = 6; double a = 2, b = 0; int pivot, info;
  dlacpy_("A", n, n, &six, n, &b, n, 1);
  if (b != 6) return {_TOO_WIDE};
  dgesv_(n, n, &a, n, &pivot, &b, n, &info);
  return info || b != 3;
}}
"""
EMBEDDED_PYTHON = "#include <Python.h>\nint main() { return !Py_GetVersion(); }\n"
# A framework's program uses a function that takes a string, whose name differs between the ABIs.
_PACKAGES = {
    "numpy": "#include <Python.h>\n#include <numpy/arrayobject.h>\n",
    "pybind11": "#include <pybind11/pybind11.h>\n",
    "nanobind": "#include <nanobind/nanobind.h>\n",
    "jax": "#include <xla/ffi/api/ffi.h>\n",
    "torch": "#include <torch/library.h>\n"
    'int main() { return !c10::Device(std::string("cpu")).is_cpu(); }\n',
    "tensorflow": "#include <tensorflow/core/framework/op.h>\n"
    'int main() { tensorflow::OpDefBuilder builder(std::string("Proof")); return 0; }\n',
}


def _package(name: str) -> str:
    """Debian's name, as a hint that would mislead on other systems."""
    return system.advice(f" ({name})", macos="", windows="")


_BLAS_FIX = f"install OpenBLAS{_package('libopenblas-dev')}, MKL or the reference library"

KNOWN = {
    "openmp": Known(
        hpc.find_openmp, _OPENMP, f"install clang's runtime{_package('libomp-dev')}, or use gcc"
    ),
    "mpi": Known(hpc.find_mpi, _MPI, "install Open MPI or MPICH, or load its module"),
    "blas": Known(partial(hpc.find_blas, name="blas"), _BLAS, _BLAS_FIX),
    "lapack": Known(partial(hpc.find_blas, name="lapack"), _LAPACK, _BLAS_FIX),
    "python": Known(
        python.find_python,
        "#include <Python.h>\n",
        f"choose a Python with --python, and install its headers{_package('python3-dev')}",
    ),
    **{
        name: Known(
            partial(python.find_package, name=name),
            source,
            f"run `pip install {name}` in the chosen Python, or choose another with --python",
        )
        for name, source in _PACKAGES.items()
    },
}
