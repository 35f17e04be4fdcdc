"""Keeps CI to a sample of each slow matrix. `tools/test --whole` runs the other cells too."""

import pytest


def beyond_ci(*values):
    """One cell of a `parametrize`. Another cell of the same test must stay in CI."""
    return pytest.param(*values, marks=pytest.mark.beyond_ci)
