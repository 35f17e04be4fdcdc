"""Finding and proving compilers on Windows. MinGW and clang-cl are real; MSVC is clang in disguise."""

import pytest

from devenv.windows import prefix
from devenv.windows.prefix import CLANG_CL, MSVC, VISUAL_STUDIO
from devenv.windows.workspace import on_windows


def test_visual_studio_is_found_on_another_drive_with_no_developer_prompt(win):
    win.linux.write(
        {"bzconf.yaml": "uses: []\nrequires: {cxx: 20}\nchecks: {io: {header: stdio.h}}"}
    )
    # What a prompt for another toolset has set must not count, since Bazel drops it.
    plan = win.plan("--cpu=avx", "--offer=clang,avx2", INCLUDE=r"C:\stale", LIB=r"C:\stale")
    assert plan["cc"] == {"path": MSVC, "family": "msvc", "version": "19.40.33811", "linker": None}
    assert plan["checks"]["io"] and set(plan["configs"]) == {"clang", "avx2"}
    assert {"msvc", "windows", "avx"} <= set(plan["settings"])
    rc = win.linux.rc_text()
    assert f'"--repo_env=BAZEL_VC={VISUAL_STUDIO}\\VC"'.replace("\\", "\\\\") in rc
    for flag in ("BAZEL_VC_FULL_VERSION=14.40.33807", "--copt=/arch:AVX\n", "--cxxopt=/std:c++20"):
        assert flag in rc
    assert "-g0" not in win.linux.read(".bzconf/config.log")
    assert "up to date" in win.bzconf("--cpu=avx", "--offer=clang,avx2").stdout


def test_vswhere_names_an_install_outside_program_files(win):
    elsewhere = win.linux.folder / "Build Tools"
    elsewhere.symlink_to(prefix.on_linux(win.prefix, VISUAL_STUDIO))
    answer = f"cmd /c echo {on_windows(elsewhere)}& rem"
    win.add_program("Microsoft Visual Studio/Installer/vswhere.exe", answer)
    win.variables |= dict.fromkeys(["PROGRAMFILES", "PROGRAMFILES(X86)"], on_windows(win.linux.bin))
    assert win.plan()["cc"]["path"].startswith(on_windows(elsewhere))


@pytest.mark.parametrize(
    ("cc", "flag", "fix"),
    [
        ("clang-cl", "--cxxopt=-std=c++20", "write /std:c++20"),
        ("cl", "--linkopt=-lnosuch", "correct the flag"),
    ],
)
def test_a_flag_that_would_only_be_ignored_is_refused(win, cc, flag, fix):
    said = win.bzconf("--cc", cc, flag, code=1).stderr
    assert f"with {flag.partition('=')[2]} (from" in said and f"Fix: {fix}" in said


def test_clang_cl_takes_the_baseline_and_its_own_standard_under_wx(win):
    flags = "--copt=/WX --cxxopt=/std:c++20 --repo_env=USE_CLANG_CL=1 --repo_env=CC=gcc"
    win.linux.write({".bazelrc": f"build {flags}\n"})
    plan = win.plan("--cc", CLANG_CL.removesuffix(".exe"), "--cpu=x86-64-v2", "--offer=baseline")
    assert (plan["cc"]["path"], plan["cxx"], plan["configs"]) == (CLANG_CL, "20", ["baseline"])
    assert "sse4_2" in plan["settings"] and "/arch" not in "".join(plan["cpu"]["flags"])


def test_the_workspaces_own_choice_of_a_toolset_must_be_installed(win):
    win.linux.write({".bazelrc": "build --repo_env=BAZEL_VC_FULL_VERSION=14.29.30133\n"})
    assert "(from .bazelrc:1) names no MSVC that is installed" in win.bzconf(code=1).stderr


def test_fixes_speak_of_windows_and_quote_paths(win):
    said = win.bzconf("--cc", r"C:\no such\gcc", code=1).stderr
    assert f'pass --cc "{MSVC}"' in said
    win.variables |= dict.fromkeys(["PROGRAMFILES", "PROGRAMFILES(X86)"], r"C:\nowhere")
    said = win.bzconf(code=1).stderr
    assert "install Visual Studio or its Build Tools" in said and "g++" not in said
    assert (
        "needs the headers and libraries of Visual Studio"
        in win.bzconf("--cc", CLANG_CL, code=1).stderr
    )
