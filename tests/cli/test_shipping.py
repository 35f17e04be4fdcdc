"""What `install`, `--glibc` and the build backend say to input that they cannot use."""

import sys
import zipfile

import pytest
from auditwheel.architecture import Architecture
from auditwheel.libc import Libc
from auditwheel.policy import WheelPolicies

from bzconf.base.version import Version
from bzconf.toolchain import symbol_versions

pytestmark = pytest.mark.quick

PROJECT = '[project]\nname = "p"\nversion = "1"\n'
TABLE = '[tool.bzconf]\npackages = ["p"]\n'


@pytest.fixture
def plain(ws):
    ws.write({"bzconf.yaml": "uses: []\n", "p/__init__.py": ""})
    ws.script("bazel", "echo bazel 7.7.1")  # No test here gets as far as a build.
    return ws


@pytest.mark.parametrize(
    ("section", "words"),
    [
        ("{../bin: //app}", "bzconf.yaml:2: '../bin' is not a folder below the prefix"),
        ("{/usr/bin: //app}", "is not a folder below the prefix"),
        ("{bin: app}", "'app' is not a label"),
        ("{bin: //app/...}", "is a pattern"),
        ("{}", "lists nothing to install"),
        ("{lib: [{pkg-config: a}]}", "has no `target`"),
        ("{lib: [{target: //a, pkgconfig: a}]}", "did you mean pkg-config?"),
        ("{lib: [{target: //a, cmake: '../a'}]}", "'../a' is no name for cmake"),
    ],
)
def test_a_bad_entry_is_refused(plain, section, words):
    plain.append("bzconf.yaml", f"install: {section}")
    assert words in plain.bzconf("install", "--prefix=out", code=2).stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("install", "give either --prefix"),
        ("install --prefix=a --archive=a.tar.gz", "give either --prefix"),
        ("install --archive=a.zip", "must end in .tar.gz"),
        ("uninstall", "--prefix"),
        ("--glibc=28", "'28' is not a version of glibc"),
    ],
)
def test_a_bad_flag_is_refused(plain, arguments, words):
    assert words in plain.bzconf(*arguments.split(), code=2).stderr


def hook(ws, call, code=0, before=""):
    return ws.run(
        sys.executable,
        "-c",
        f"import sys\nfrom bzconf import backend\n{before}\nprint(backend.{call})",
        code=code,
    )


@pytest.mark.parametrize(
    ("text", "settings", "words"),
    [
        (PROJECT + "[tool.bzconf]\npackage = 'p'", {}, "did you mean packages?"),
        (PROJECT + "[tool.bzconf]\npackages = ['../p']", {}, "no folder or file inside"),
        (PROJECT + "[tool.bzconf]\ntargets = {'..' = '//:a'}", {}, "not a folder below"),
        (PROJECT, {}, "names nothing to put in the wheel"),
        ('[project]\nname = "p"\n' + TABLE, {}, "project.version"),
        (PROJECT + TABLE, {"cuda_arch": "8.0"}, "did you mean cuda-archs?"),
        (PROJECT + "[tool.bzconf]\ntargets = {p = '//:a'}", {"--cpu": "avx3"}, "avx3"),
    ],
)
def test_the_backend_gives_a_cause_and_a_fix(plain, text, settings, words):
    plain.write({"pyproject.toml": text})
    said = hook(plain, f"build_wheel('dist', {settings})", code=1).stderr
    assert words in said and "Fix: " in said


def test_without_the_extra_the_backend_names_it_and_configuring_works(plain):
    plain.write({"pyproject.toml": PROJECT + TABLE})
    hidden = "sys.modules.update(dict.fromkeys(['auditwheel', 'packaging', 'pyproject_metadata', 'wheel']))"
    assert "patchelf" in hook(plain, "get_requires_for_build_wheel()", before=hidden).stdout
    assert "bzconf[shipping]" in hook(plain, "build_wheel('dist')", 1, hidden).stderr
    code = f"import sys\n{hidden}\nfrom bzconf.__main__ import main\nsys.exit(main())"
    plain.run(sys.executable, "-c", code, "--offer=none", "--proof=direct")


def test_another_system_is_told_that_wheels_need_linux(plain):
    said = hook(
        plain,
        "build_wheel('dist')",
        1,
        "from bzconf.commands import wheel; sys.platform = 'darwin'",
    )
    assert "works on Linux only" in said.stderr


def test_python_source_alone_gives_a_wheel_for_any_machine_with_its_licence(plain):
    plain.write(
        {
            "pyproject.toml": f'\ufeff{PROJECT}license-files = ["COPYING"]\n{TABLE}'.replace(
                "\n", "\r\n"
            ),
            "COPYING": "free",
        }
    )
    assert hook(plain, "build_wheel('dist')").stdout == "p-1-py3-none-any.whl\n"
    with zipfile.ZipFile(plain.root / "dist/p-1-py3-none-any.whl") as wheel:
        assert wheel.read("p-1.dist-info/licenses/COPYING") == b"free"
        assert wheel.namelist()[0] == "p/__init__.py"


def test_the_libstdcxx_of_each_glibc_is_the_one_that_auditwheel_allows():
    policies = [
        p for p in WheelPolicies(libc=Libc.GLIBC, arch=Architecture.x86_64) if p.symbol_versions
    ]
    assert len(policies) > 10
    for policy in policies:
        ours = symbol_versions.of_system_with(Version.find(policy.name.replace("_", ".")))
        for kind in ("glibcxx", "cxxabi"):
            numbered = [name for name in policy.symbol_versions[kind.upper()] if name[0].isdigit()]
            assert ours[kind] == max(map(Version.find, numbered)), policy.name
