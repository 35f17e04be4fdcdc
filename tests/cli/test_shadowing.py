"""A project's own names win over built-in ones that are newer than format 1."""

import pytest

from bzconf import features
from bzconf.workspace.project import names

pytestmark = pytest.mark.quick

NEWER = [o for o in features.builtins().options if f"flag --{o.name}" not in names.reserved()]


def test_there_are_newer_built_in_options():
    assert {"proof", "linker", "cxxopt", "linkopt", "cuda-copt", "hip", "python"} <= {
        option.name for option in NEWER
    }


def test_a_project_may_have_an_option_of_any_newer_name(cpu_ws):
    own = [option.name for option in NEWER]
    options = "".join(f"  {name}: {{choices: [mine, ours]}}\n" for name in own)
    cpu_ws.write({"bzconf.yaml": f"options:\n{options}defaults: {{linker: ours}}"})
    cpu_ws.bzconf("--proof=ours", BZCONF_CXXOPT="ours")
    plan = cpu_ws.plan()
    assert [name for name, value in plan["options"].items() if value == "ours"] == [
        "linker",
        "proof",
        "cxxopt",
    ]
    assert plan["proof"] == "direct" and plan["cc"]["linker"] != "ours"
    assert "proof: ours" in cpu_ws.bzconf("explain", "proof").stdout


def test_a_saved_built_in_answer_outlasts_being_shadowed(cpu_ws):
    cpu_ws.bzconf("--linker=bfd")
    cpu_ws.write({"bzconf.yaml": "options: {linker: }"})
    plan = cpu_ws.plan("--linker")
    assert (plan["cc"]["linker"], plan["options"]) == ("bfd", {"linker": True})


@pytest.mark.parametrize(
    "option", ["old: {env: BZCONF_PROOF}", "no_input_file: {env: BZCONF_LINKER}"]
)
def test_a_project_may_have_a_newer_variable(cpu_ws, option):
    cpu_ws.write({"bzconf.yaml": f"options: {{{option}}}"})
    variable = option.split()[-1].rstrip("}")
    assert list(cpu_ws.plan(**{variable: "1"})["options"].values()) == [True]
