import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from devenv import packages
from devenv.bazel import CHOSEN, bazel, usual_major
from devenv.projects import PROBE
from devenv.workspace import Workspace

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=200,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and so would every program that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--whole", action="store_true", help="run every cell of each matrix")


def pytest_configure(config):
    config.addinivalue_line("markers", "beyond_ci: a cell of a matrix that only --whole runs")


def pytest_collection_modifyitems(config, items):
    kept, dropped = [], []
    for item in items:
        (kept if _is_wanted(config, item) else dropped).append(item)
    config.hook.pytest_deselected(items=dropped)
    items[:] = kept


def _is_wanted(config, item):
    """`tools/test --bazel` keeps all the tests that run on the Bazel that it names."""
    if CHOSEN not in os.environ:
        return config.getoption("whole") or not item.get_closest_marker("beyond_ci")
    flavour = item.callspec.params.get("flavour", "7") if hasattr(item, "callspec") else "7"
    return "with_bazel" in item.fixturenames and flavour in ("7", os.environ[CHOSEN])


@pytest.fixture
def ws(tmp_path, tmp_path_factory):
    """A workspace with no Bazel.

    Each test gets the same path, so that it can share the proofs of earlier tests. A test of
    a first run on a new machine removes XDG_CACHE_HOME.
    """
    workspace = Workspace(tmp_path_factory.getbasetemp() / "current")
    workspace.env["XDG_CACHE_HOME"] = str(tmp_path_factory.getbasetemp() / "cache")
    yield workspace
    workspace.folder.rename(tmp_path / "as-left")


@pytest.fixture
def cpu_ws(ws):
    """A workspace with CUDA switched off, whatever toolkits this machine has."""
    ws.env["BZCONF_CUDA"] = "0"
    return ws


@pytest.fixture(scope="session")
def with_bazel(tmp_path_factory):
    """Gives an emptied workspace for a flavour of Bazel, whose server stays warm."""
    workspaces = {}

    def get(flavour="7", name="workspace"):
        if flavour == "7":  # `tools/test --bazel` puts another version in its place.
            flavour = str(usual_major())
        key = (flavour, name)
        if key not in workspaces:
            folder = tmp_path_factory.mktemp(f"bazel-{flavour}")
            workspaces[key] = Workspace(folder, bazel(int(flavour[0])), name)
        workspace = workspaces[key]
        workspace.reset()
        workspace.env["XDG_CACHE_HOME"] = str(workspace.folder / "cache")  # So do its proofs.
        if flavour in ("6", "7-workspace"):
            workspace.without_bzlmod()
        return workspace

    yield get
    for workspace in workspaces.values():
        workspace.shut_down()


@pytest.fixture
def bws(with_bazel):
    """A workspace with Bazel 7 and Bzlmod."""
    return with_bazel()


@pytest.fixture
def probe_ws(bws):
    """That workspace with the probe program, and with CUDA switched off."""
    bws.write(PROBE)
    bws.env["BZCONF_CUDA"] = "0"
    return bws


@pytest.fixture(scope="session")
def cuda_12_4():
    return packages.conda("cuda-12.4")


@pytest.fixture(scope="session")
def cuda_12_9():
    return packages.conda("cuda-12.9")


@pytest.fixture(scope="session")
def cuda_13():
    return packages.cuda_wheels()


@pytest.fixture(scope="session")
def rocm_6():
    return packages.rocm_6()


@pytest.fixture(scope="session")
def gcc_14():
    return packages.conda("gcc-14") / "bin/x86_64-conda-linux-gnu-gcc"
