"""A real library, imported once, agrees with its own CMake and builds from its own sources."""

import pytest

from devenv.bench import imports
from sampling import beyond_ci


@pytest.mark.parametrize("name", ["expat", beyond_ci("c-ares"), beyond_ci("libffi")])
def test_a_library_meets_the_benchmarks_targets_in_a_cross_build(bws, name):
    assert imports.measure(bws, name, ["AArch64"])
