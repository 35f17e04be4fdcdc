"""The rule that builds one source for several CPU levels."""

load("//third_party/bzconf/rules/dispatch:dispatch.bzl", "declare_dispatch_library")

def cpu_dispatch_library(name, functions = [], levels = [], shared_variables = [], private_variables = [], **kwargs):
    """A cc_library that is compiled for several CPU levels, and runs the best that the CPU has.

    Args:
      name: The target's name.
      functions: The `extern "C"` functions by which other code enters the library.
      levels: Such as `avx2`, `avx2+aes` or `sve`. Those of other CPU families are skipped.
      shared_variables: Variables of headers that must be one object for the whole program.
      private_variables: Variables of headers of which each variant has its own.
      **kwargs: Those of cc_library.
    """
    symbols = {"functions": functions, "private_variables": private_variables, "shared_variables": shared_variables}
    declare_dispatch_library(name, symbols, levels, kwargs)
