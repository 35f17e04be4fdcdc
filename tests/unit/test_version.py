import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bzconf.base.errors import Malformed
from bzconf.base.version import Requirement, Version

pytestmark = pytest.mark.quick

NUMBERS = st.lists(st.integers(0, 9999), min_size=1, max_size=4)


@pytest.mark.parametrize(
    ("requirement", "allowed", "refused"),
    [
        (">=12.10", "12.10", "12.9"),
        ("11", "14.2", "10.5"),
        ("11+", "11.0", "9"),
        ("<=12", "12.9.1", "13.0"),
        (">12", "13.0", "12.9"),
        ("12.x", "12.4", "13.0"),
        (">= 11, <15 !=13", "14.2", "13.1"),
        ("=7.0.0", "7", "7.0.1"),
    ],
)
def test_a_requirement_compares_the_numbers_that_it_names(requirement, allowed, refused):
    parsed = Requirement.parse(requirement)
    assert parsed.allows(Version.find(allowed)) and not parsed.allows(Version.find(refused))


@given(NUMBERS)
def test_a_version_is_found_inside_a_banner(numbers):
    assert Version.find(f"bazel {Version(numbers)}- (@non-git)") == tuple(numbers)


@given(st.text() | st.text("0123456789.,<>=! x"))
def test_any_requirement_is_refused_or_reads_back(text):
    with contextlib.suppress(Malformed):
        parsed = Requirement.parse(text)
        assert parsed.clauses and Requirement.parse(str(parsed)) == parsed
