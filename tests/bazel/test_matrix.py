"""A part of the toolchain matrix of `tools/bench`."""

import pytest

from devenv.bench import workspace_cells
from devenv.bench.cuda_cells import Cell, judge
from sampling import beyond_ci


@pytest.mark.parametrize(
    ("cell", "builds"),
    [
        (Cell("gcc-11", "12.4 conda", "nvcc", "70"), True),
        (Cell("gcc-14", "12.4 conda", "nvcc", "86"), False),
        beyond_ci(Cell("clang-19", "12.4 conda", "nvcc", "86"), False),
        (Cell("gcc-12", "12.4 conda", "nvcc", "120"), False),
        (Cell("gcc-14", "12.9 conda", "clang", "90a"), True),
        (Cell("clang-19", "12.9 conda", "clang", "120"), False),
        beyond_ci(Cell("clang-14", "12.9 conda", "clang", "70"), False),
        beyond_ci(Cell("clang-19", "13.0 wheel", "nvcc", "120"), True),
        beyond_ci(Cell("clang-19", "13.0 wheel", "clang", "86"), False),
        (Cell("gcc-14", "13.0 wheel", "nvcc", "70"), False),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, Cell) else None,
)
def test_bzconf_accepts_exactly_what_builds(bws, cell, builds):
    outcome = judge(bws, cell)
    assert outcome.is_right and outcome.builds == builds, outcome.message


@pytest.mark.parametrize(
    ("cell", "builds"),
    [
        (workspace_cells.Cell(7, "usual flags", cc="clang"), True),
        beyond_ci(workspace_cells.Cell(7, "C++ standard as copt", cc="clang"), False),
        (workspace_cells.Cell(7, "no C++ library", cc="gcc"), False),
        (workspace_cells.Cell(7, "outside include", cc="gcc"), False),
        beyond_ci(workspace_cells.Cell(7, "undeclared header", cc="gcc"), False),
        beyond_ci(workspace_cells.Cell(7, "system header", cc="gcc"), True),
        beyond_ci(workspace_cells.Cell(7, "exported libc++", cc="gcc"), False),
        (workspace_cells.Cell(7, "no toolchain", cc="gcc"), False),
        (workspace_cells.Cell(7, "own -mno-fma"), True),
        (workspace_cells.Cell(7, "registered, broken", cc="gcc"), False),
        beyond_ci(workspace_cells.Cell(6, "own CC"), True),
        (workspace_cells.Cell(6, "registered clang"), True),
    ],
    ids=lambda value: "-".join(map(str, value)) if isinstance(value, tuple) else None,
)
def test_bzconf_accepts_exactly_the_workspaces_that_build(with_bazel, cell, builds):
    outcome = workspace_cells.judge(with_bazel(str(cell.bazel)), cell)
    assert outcome.is_right and outcome.builds == builds, outcome.message
