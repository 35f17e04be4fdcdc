"""The keys that let a project file replace a script: older variables, plan texts and families."""

import pytest

from machines import describe


def test_a_line_names_texts_of_the_plan_and_a_value_stays_text(ws, cuda_13):
    ws.write(
        {
            "bzconf.yaml": """
variables: {NEED_CUDA: cuda, TOOLKIT: cuda-path}
options:
  tag:
    type: string
    when: cuda
    bazelrc: build --action_env=A={cuda.path}:{cuda.sass}:{os}:{value}:{other.name}:{cuda}
"""
        }
    )
    ws.offer("none")
    ws.env["CUDA_HOME"] = str(cuda_13)
    assert ws.plan("--tag={cc.path}", "--cuda-archs=8.0,9.0", NEED_CUDA="1")["cuda"]
    assert f"A={cuda_13}:80,90:linux:{{cc.path}}:{{other.name}}:{{cuda}}" in ws.read(
        ".bzconf/bazelrc"
    )
    assert ws.plan("--fresh", NEED_CUDA="1")["cuda"] and not ws.plan(NEED_CUDA="0")["cuda"]


@pytest.mark.parametrize(
    ("option", "code", "cause"),
    [
        ("{when: cuda, bazelrc: 'build --define=a={cuda.pth}'}", 2, "did you mean cuda.path?"),
        ("{bazelrc: 'build --define=a={cc.name}'}", 2, "bzconf.yaml:2: the plan has no text"),
        ("{default: true, bazelrc: 'build --define=a={cuda.path}'}", 1, "`when: cuda`"),
        ("{default: true, bazelrc: 'build --copt=-f{cc.family}'}", 1, "-fgcc"),
        ("{required: true, type: path, env: SDK}", 2, "pass --a or set SDK"),
        ("{required: true, default: true}", 2, "would never count"),
        ("{default: {x68_64: true}}", 2, "did you mean x86_64?"),
    ],
)
@pytest.mark.quick
def test_a_wrong_option_is_refused_with_its_cause(cpu_ws, option, code, cause):
    cpu_ws.write({"bzconf.yaml": f"options:\n  a: {option}"})
    assert cause in cpu_ws.bzconf("--cc=gcc-12", code=code).stderr


@pytest.mark.parametrize("entry", ["CC: cpu", "A: cudaa", "a-b: cuda", "BZCONF_CPU: cuda"])
@pytest.mark.quick
def test_a_wrong_variable_is_refused_with_its_line(ws, entry):
    ws.write({"bzconf.yaml": f"variables:\n  {entry}"})
    assert "bzconf.yaml:2: " in ws.bzconf("generate", code=2).stderr


def test_a_default_goes_by_the_family_that_is_built_for(cpu_ws):
    cpu_ws.write(
        {
            "bzconf.yaml": "defaults: {cpu: {amd64: avx, arm64: baseline}}\n"
            "options: {lanes: {type: int, default: {x86_64: 8, other: 4}}, sdk: {required: true, when: cuda}}"
        }
    )
    cpu_ws.offer("none")
    for flags, expected in (
        ([], ("x86_64", "avx", 8)),
        (["--machine", describe(cpu_ws, "a72")], ("aarch64", "baseline", 4)),
        (["--fresh", "--cpu", "aarch64"], ("aarch64", "aarch64", 4)),
    ):
        plan = cpu_ws.plan(*flags)
        assert (plan["cpu"]["family"], plan["cpu"]["target"], plan["options"]["lanes"]) == expected
    cpu_ws.bzconf("--check")
