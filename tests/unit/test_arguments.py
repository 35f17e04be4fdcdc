import pytest

from bzconf.cli.arguments import Arguments

pytestmark = pytest.mark.quick


@pytest.mark.parametrize("ours", ["--help", "--json", "--profile", "--workspace"])
@pytest.mark.parametrize("flag", ["--test_arg", "--copt", "--run_under", "--test_filter"])
def test_the_value_of_a_bazel_flag_is_bazels(flag, ours):
    parsed = Arguments.parse(["test", flag, ours, "--profile", "a", "//:t", "--", "--json"])
    assert parsed.for_bazel == [flag, ours, "//:t", "--", "--json"]
    assert parsed.for_click == ["test", "--profile", "a"] and not parsed.modes


@pytest.mark.parametrize("command", [[], ["configure"], ["init"], ["install"]])
@pytest.mark.parametrize("switch", ["--logging", "--strip", "--color", "--use_args"])
def test_outside_a_build_a_name_of_bazels_takes_no_value(command, switch):
    parsed = Arguments.parse([*command, switch, "--workspace", "B", switch, "--check"])
    assert (parsed.workspace, parsed.modes) == ("B", {"--check"})
