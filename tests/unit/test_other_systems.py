"""macOS and Windows: clang's cl mode is real; Apple's clang and MSVC are scripts that imitate them."""

import pytest

from bzconf.answers.builtin import OPTIONS
from bzconf.answers.sheet import Sheet
from bzconf.cache import Cache
from bzconf.model.machine import Gpus, Machine
from bzconf.model.tools import Bazel, Facts, Resources
from bzconf.plan import assemble, configs, cpu, cpu_flags
from bzconf.plan.records import BuildFlags
from bzconf.plan.request import Request
from bzconf.plan.selection import Selection, Toolchain
from bzconf.probe import compiler_search, compilers
from bzconf.probe.cpu import parse
from bzconf.probe.host import Host
from bzconf.prove.prover import Prover
from bzconf.prove.runner import Runner
from machines import cpuinfo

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


def planned(compiler, system, described):
    machine = Machine("m", system, parse(cpuinfo(described)), Gpus())
    facts = Facts(machine, (compiler,), (), (), (), Bazel(), Resources(2, None))
    request = Request(Sheet({option.name: option for option in OPTIONS}, {}), facts)
    selection = Selection(Toolchain(compiler), cpu_flags.spell(cpu.choose(request), compiler))
    return assemble.assemble(selection, request, {}, [])


def default_flags(plan):
    return [flag for line in plan.lines if not line.config for flag in line.flags]


def test_clang_cl_proves_each_cpu_config_in_msvcs_spelling(ws):
    compiler = compilers.identify(Host(ws.env), CLANG_CL)
    plan = planned(compiler, "windows", "haswell")
    assert (compiler.family, compiler.os, compiler.cl) == ("clang", "windows", True)
    assert "avx_win" in plan.configs and not {"avx_linux", "asan"} & set(plan.configs)
    assert {"--copt=/arch:AVX2", "--repo_env=USE_CLANG_CL=1"} <= set(default_flags(plan))
    prover = Prover(Runner(Cache(), ws.env, 2), {})
    for config, spelled in configs.cpu_configs(plan.selection, plan.request):
        flags = BuildFlags.of([*default_flags(plan), *config.flags])
        verdict = prover.variant(compiler, flags, spelled.expected, link=False)
        assert verdict.ok, (config.name, verdict.message)


def test_msvc_is_found_in_visual_studio_and_named_to_bazel(ws):
    path = ws.script(
        MSVC,
        "echo identify.h >&2; printf 'bzconf_family msvc\\r\\nbzconf_version 194033811\\r\\nbzconf_machine x64\\r\\n'",
    )
    host = Host({"PATH": ""}, root=ws.bin, system="windows")
    assert compiler_search.candidates(host) == [str(path)]
    plan = planned(compilers.identify(host, str(path)), "windows", "ivybridge")
    assert plan.to_json()["cc"]["version"] == "19.40.33811"
    assert {"msvc", "windows", "avx"} <= set(plan.to_json()["settings"])
    assert {"--copt=/arch:AVX", "--repo_env=BAZEL_VC_FULL_VERSION=14.40.33807"} <= set(
        default_flags(plan)
    )


@pytest.mark.parametrize("name", ["clang", "gcc"])
def test_apples_clang_is_clang_under_any_name(ws, name):
    compiler = compilers.identify(Host(ws.env, system="macos"), str(ws.script(name, APPLE_CLANG)))
    assert str(compiler).startswith("Apple clang 16.0.0") and not compiler.linkers
    described = planned(compiler, "macos", "a72").to_json()["cpu"]
    assert (described["flags"], described["features"]) == (["-mcpu=apple-m1"], ["neon"])
    assert described["llvm"]["triple"] == "arm64-apple-darwin"


def test_a_windows_compiler_is_refused_on_linux(cpu_ws):
    assert "builds for x86_64-pc-windows-msvc" in cpu_ws.bzconf("--cc", CLANG_CL, code=1).stderr
