"""A part of the toolchain matrix of `tools/bench`."""

import pytest

from devenv.bench.matrix import Cell, judge


@pytest.mark.parametrize(
    ("cell", "builds"),
    [
        (Cell("gcc-11", "12.4 conda", "nvcc", "70"), True),
        (Cell("gcc-14", "12.4 conda", "nvcc", "86"), False),
        (Cell("clang-19", "12.4 conda", "nvcc", "86"), False),
        (Cell("gcc-12", "12.4 conda", "nvcc", "120"), False),
        (Cell("gcc-14", "12.9 conda", "clang", "90a"), True),
        (Cell("clang-19", "12.9 conda", "clang", "120"), False),
        (Cell("clang-14", "12.9 conda", "clang", "70"), False),
        (Cell("clang-19", "13.0 wheel", "nvcc", "120"), True),
        (Cell("clang-19", "13.0 wheel", "clang", "86"), False),
        (Cell("gcc-14", "13.0 wheel", "nvcc", "70"), False),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, Cell) else None,
)
def test_bzconf_accepts_exactly_what_builds(bws, cell, builds):
    bws.add_examples()
    outcome = judge(bws, cell)
    assert outcome.is_right and outcome.builds == builds, outcome.message
