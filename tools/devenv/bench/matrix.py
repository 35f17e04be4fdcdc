"""Holds bzconf's verdict on real toolchains and workspaces against real Bazel builds."""

import re
from concurrent.futures import ThreadPoolExecutor

from devenv.bazel import bazel
from devenv.bench import cuda_cells, table, workspace_cells
from devenv.bench.outcome import Outcome
from devenv.workspace import scratch

_Judged = list[tuple[tuple[object, ...], Outcome]]
_RESULT_COLUMNS = ("bzconf", "Bazel", "Cause given")


def _of_cuda() -> _Judged:
    with scratch(bazel(7)) as workspace:
        return [(cell, cuda_cells.judge(workspace, cell)) for cell in cuda_cells.cells()]


def _of_workspaces() -> _Judged:
    with scratch(bazel(6)) as old, scratch(bazel(7)) as new:
        return [
            (cell, workspace_cells.judge(old if cell.bazel == 6 else new, cell))
            for cell in workspace_cells.cells()
        ]


def _print(headings: tuple[str, ...], judged: _Judged) -> None:
    table.heading(*headings, *_RESULT_COLUMNS)
    for cell, outcome in judged:
        verdict = "accepts" if outcome.accepted else "refuses"
        first_line = "" if outcome.accepted else outcome.message.partition("\n")[0]
        table.row(
            *cell,
            verdict if outcome.is_right else f"{verdict} (**wrong**)",
            "builds" if outcome.builds else "does not",
            re.sub(r"^error: | \([^)]*\)|/\S*/workspace/", "", first_line),
        )


def run() -> bool:
    with ThreadPoolExecutor(2) as pool:
        workspaces, cuda = pool.map(lambda judge: judge(), (_of_workspaces, _of_cuda))
    _print(("Bazel", "Workspace", "`--cc`", "`--cpu`"), workspaces)
    _print(("Host", "CUDA", "CUDA compiler", "Architecture"), cuda)
    outcomes = [outcome for _, outcome in (*workspaces, *cuda)]
    print(
        f"\n{len(outcomes)} cells: {sum(o.accepted for o in outcomes)} accepted, "
        f"{sum(o.accepted and not o.builds for o in outcomes)} false accepts, "
        f"{sum(o.builds and not o.accepted for o in outcomes)} false refusals; "
        "the longest refusal has "
        f"{max(len(o.message.splitlines()) for o in outcomes if not o.accepted)} lines."
    )
    return all(outcome.is_right for outcome in outcomes)
