"""No option takes a word that was meant for bzconf itself."""

import pytest

from devenv.workspace import MODULE

pytestmark = pytest.mark.quick

PROJECT = "uses: []\ndefaults: {offer: [none]}\noptions: {logging: {}, label: {type: string}}\n"


def test_a_switch_that_is_named_like_a_flag_of_bazels_leaves_the_next_word_alone(ws):
    other = ws.home / "B"
    ws.write({"bzconf.yaml": PROJECT, other / "bzconf.yaml": PROJECT})
    ws.write({other / "MODULE.bazel": MODULE})
    ws.bzconf("--logging", "--workspace", other)
    assert not (ws.root / ".bzconf").exists()
    assert ws.plan("--workspace", other)["options"]["logging"] is True


@pytest.mark.parametrize("control", ["--dry-run", "--check", "--workspace=elsewhere"])
def test_an_option_whose_value_is_forgotten_does_not_take_a_control_for_it(ws, control):
    ws.write({"bzconf.yaml": PROJECT, "elsewhere/bzconf.yaml": PROJECT, "elsewhere/WORKSPACE": ""})
    assert f"write --label={control}" in ws.bzconf("--label", control, code=2).stderr
    assert not list(ws.root.glob("**/.bzconf"))
    assert ws.plan(f"--label={control}")["options"]["label"] == control
