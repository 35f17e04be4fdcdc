"""macOS and Windows: clang's cl mode is real; Apple's clang and MSVC are scripts that imitate them."""

import dataclasses

import pytest

from bzconf import features
from bzconf.base.errors import Impossible
from bzconf.base.version import Version
from bzconf.engine import configs
from bzconf.engine.plan import Plan
from bzconf.engine.request import Trial
from bzconf.engine.selection import Selection
from bzconf.machine.cpu_detection import parse
from bzconf.machine.host import Host
from bzconf.machine.machine import Machine
from bzconf.toolchain import identify, search
from bzconf.toolchain.flags import FlagsInForce
from bzconf.toolchain.provers import Provers
from bzconf.toolchain.toolchain import Action, Kind, Toolchain
from bzconf.workspace import modules
from bzconf.workspace.bazel_version import Bazel
from machines import cpuinfo
from planning import request_for

CLANG_CL = "/usr/lib/llvm-19/bin/clang-cl"
MSVC = "Program Files/Microsoft Visual Studio/2022/Community/VC/Tools/MSVC/14.40.33807/bin/Hostx64/x64/cl.exe"
APPLE_CLANG = """
echo 'Apple clang version 16.0.0 (clang-1600.0.26.6)
Target: arm64-apple-darwin24.3.0' >&2
echo 'bzconf_family clang
bzconf_version 16 0 0
bzconf_apple 16000026
bzconf_library __GLIBCXX__ 180100'
"""


def planned(compiler, system, described, **changes):
    """The plan for `compiler`, which is not proved: nothing here can link for its system."""
    request = request_for(cuda=False)
    facts = request.facts._replace(machine=Machine("m", system, parse(cpuinfo(described))))
    offer = frozenset(request.config_names)
    trial = Trial(dataclasses.replace(request, facts=facts, offer=offer, **changes))
    choices = {name: feature.choices(trial)[0] for name, feature in features.load().items()}
    toolchain = Toolchain(dataclasses.replace(compiler, cross=False))
    selection = Selection(trial.request, toolchain).changed(choices=choices)
    for name, choice in choices.items():
        selection = selection.having(name, choice.fit(selection))
    return Plan(selection)


def default_flags(plan):
    return [flag for line in plan.lines if not line.config for flag in line.flags]


def test_clang_cl_proves_each_cpu_config_in_msvcs_spelling(ws):
    compiler = identify.identify(Host(ws.env), CLANG_CL, ws.env)
    plan = planned(compiler, "windows", "haswell")
    assert (compiler.family, compiler.triple.os, compiler.cl) == ("clang", "windows", True)
    assert "avx_win" in plan.configs and not {"avx_linux", "asan"} & set(plan.configs)
    assert {"--copt=/arch:AVX2", "--repo_env=USE_CLANG_CL=1"} <= set(default_flags(plan))
    programs = configs.programs(plan.selection)
    verdicts = plan.selection.prove_all(programs.values())
    assert "avx512" in programs and [v.message for v in verdicts if not v.ok] == []


def test_clang_cl_is_refused_with_a_rules_cc_that_breaks_on_it(ws):
    compiler = identify.identify(Host(ws.env), CLANG_CL, ws.env)
    with pytest.raises(Impossible, match=r"rules_cc 0\.2\.14 fails under USE_CLANG_CL"):
        planned(compiler, "windows", "haswell", modules=modules.read(ws.root))


def test_a_library_has_one_spelling_for_msvcs_linker(ws):
    compiler = identify.identify(Host(ws.env), CLANG_CL, ws.env)
    action = Action(Kind.LINK, ("a.o",), "a.exe", (compiler.library_flag("z"),))
    command = Toolchain(compiler).command(action, request_for().given.build_flags())
    assert command[-2:] == ["/link", "-DEFAULTLIB:z.lib"]


@pytest.mark.quick
def test_msvc_is_found_in_visual_studio_and_named_to_bazel(ws):
    path = ws.script(
        MSVC,
        "echo identify.h >&2; printf 'bzconf_family msvc\\r\\nbzconf_version 194033811\\r\\nbzconf_machine x64\\r\\n'",
    )
    host = Host({"PATH": ""}, root=ws.bin, system="windows")
    assert search.candidates(host) == [str(path)]
    plan = planned(identify.identify(host, str(path), {}), "windows", "ivybridge")
    assert plan.to_json()["cc"]["version"] == "19.40.33811"
    assert {"msvc", "windows", "avx"} <= set(plan.to_json()["settings"])
    assert {"--copt=/arch:AVX", "--repo_env=BAZEL_VC_FULL_VERSION=14.40.33807"} <= set(
        default_flags(plan)
    )


@pytest.mark.parametrize("name", ["clang", "gcc"])
@pytest.mark.quick
def test_apples_clang_is_clang_under_any_name(ws, name):
    compiler = identify.identify(
        Host(ws.env, system="macos"), str(ws.script(name, APPLE_CLANG)), {}
    )
    assert str(compiler).startswith("Apple clang 16.0.0")
    described = planned(compiler, "macos", "a72").to_json()["cpu"]
    assert described["flags"] == ["-mcpu=apple-m1"]
    assert described["features"] == ["neon", "dotprod", "fp16"]
    assert described["llvm"]["triple"] == "arm64-apple-darwin"


def test_a_windows_compiler_is_refused_on_linux(cpu_ws):
    assert "builds for x86_64-pc-windows-msvc" in cpu_ws.bzconf("--cc", CLANG_CL, code=1).stderr


@pytest.mark.quick
def test_on_macos_apple_support_leaves_the_compiler_to_bazel(ws):
    host = Host(ws.env, system="macos")
    flags = FlagsInForce((), host, Bazel("bazel", Version.find("8.7.0")))

    def registration():
        return Provers(None, host, flags, ws.root, modules.read(ws.root), 1).registration(flags)

    assert registration() is None
    ws.append("MODULE.bazel", 'bazel_dep(name = "apple_support", version = "1.24.0")\n')
    assert "ignores CC" in registration()
