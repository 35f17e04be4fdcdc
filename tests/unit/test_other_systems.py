"""macOS, whose clang is a script that imitates it, and what MSVC itself prints."""

import dataclasses

import pytest

from bzconf import features
from bzconf.base.version import Version
from bzconf.engine.plan import Plan
from bzconf.engine.request import Trial
from bzconf.engine.selection import Selection
from bzconf.libraries import linking
from bzconf.libraries.search import Search
from bzconf.machine.cpu_detection import parse
from bzconf.machine.host import Host
from bzconf.machine.machine import Machine
from bzconf.toolchain import identify
from bzconf.toolchain.flags import FlagsInForce
from bzconf.toolchain.provers import Provers
from bzconf.toolchain.toolchain import Action, Kind, Toolchain
from bzconf.workspace import modules
from bzconf.workspace.bazel_version import Bazel
from machines import cpuinfo
from planning import request_for

CLANG_CL = "/usr/lib/llvm-19/bin/clang-cl"
APPLE_CLANG = """
echo 'Apple clang version 16.0.0 (clang-1600.0.26.6)
Target: arm64-apple-darwin24.3.0' >&2
echo 'bzconf_family clang
bzconf_version 16 0 0
bzconf_apple 16000026
bzconf_library __GLIBCXX__ 180100'
"""


def planned(compiler, system, described):
    """The plan for `compiler`, which is not proved: nothing here can link for its system."""
    request = request_for(cuda=False)
    facts = request.facts._replace(machine=Machine("m", system, parse(cpuinfo(described))))
    offer = frozenset(request.config_names)
    trial = Trial(dataclasses.replace(request, facts=facts, offer=offer))
    choices = {
        name: feature.choices(trial)[0] for name, feature in features.load(request.project).items()
    }
    toolchain = Toolchain(dataclasses.replace(compiler, cross=False))
    selection = Selection(trial.request, toolchain).changed(choices=choices)
    for name, choice in choices.items():
        selection = selection.having(name, choice.fit(selection))
    return Plan(selection)


@pytest.mark.parametrize("name", ["clang", "gcc"])
@pytest.mark.quick
def test_apples_clang_is_clang_under_any_name(ws, name):
    compiler = identify.identify(
        Host(ws.env, system="macos"), str(ws.script(name, APPLE_CLANG)), {}
    )
    assert str(compiler).startswith("Apple clang 16.0.0")
    plan = planned(compiler, "macos", "a72")
    described = plan.to_json()["cpu"]
    assert "need an Apple M1 or a later CPU" in str(plan.selection.parts["cpu"].summary)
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


def on_a_mac(ws):
    ws.script("sw_vers", "echo 14.5")
    host = Host(ws.env, system="macos")
    return host, identify.identify(host, str(ws.script("clang", APPLE_CLANG)), {})


@pytest.mark.parametrize(
    ("env", "oldest"), [({}, "14.0"), ({"MACOSX_DEPLOYMENT_TARGET": "12.3"}, "12.3")]
)
@pytest.mark.quick
def test_on_macos_the_proof_and_the_build_are_for_one_oldest_version(ws, env, oldest):
    ws.env |= env
    host, compiler = on_a_mac(ws)
    selection = planned(compiler, "macos", "a72").selection
    selection = selection.changed(request=dataclasses.replace(selection.request, host=host))
    assert selection.flags.last("macos_minimum_os").value == oldest
    for kind in (Kind.CXX, Kind.LINK):
        command = selection.toolchain.command(
            Action(kind, ("a",), "b"), selection.flags.build_flags()
        )
        assert f"-mmacosx-version-min={oldest}" in command


@pytest.mark.quick
def test_on_macos_a_library_of_the_sdk_is_found_as_a_text_stub(ws):
    host, compiler = on_a_mac(ws)
    ws.write(
        {"MacOSX.sdk/usr/lib/libbz2.tbd": "--- !tapi-tbd\n", "MacOSX.sdk/usr/include/bz2.h": ""}
    )
    compiler = dataclasses.replace(compiler, include_dirs=(f"{ws.root}/MacOSX.sdk/usr/include",))
    linked = linking.settle(Search(host, Toolchain(compiler), ws.root), ["-lbz2"])
    assert linked == (("-lbz2",), (f"{ws.root}/MacOSX.sdk/usr/lib/libbz2.tbd",), ())
