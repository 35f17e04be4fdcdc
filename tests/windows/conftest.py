import pytest

from devenv.windows.workspace import WindowsWorkspace


@pytest.fixture
def win(ws):
    """A workspace on drive Z, with no developer prompt, and with no compiler on PATH."""
    return WindowsWorkspace(ws)
