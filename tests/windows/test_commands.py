"""Prompts, the hook, dependencies and the features that are for Linux alone."""

import re
import shutil

from devenv import packages
from devenv.windows import prefix
from devenv.windows.workspace import BZCONF, on_windows

ECHO = f'{prefix.PYTHON} -c "import sys; print(sys.argv[1:]); sys.exit(7)"'


def test_nul_is_no_terminal(win):
    win.linux.write(
        {"job.bat": f"@{' '.join(BZCONF)} %* < NUL\r\n", "quiet.bat": "@job %* 2> NUL\r\n"}
    )
    done = win.run("cmd", "/c", "job.bat")
    assert "Wrote" in done.stdout and "]:" not in done.stderr
    failed = win.run("cmd", "/c", "quiet.bat", "--cpu=nope", "--json", code=2)
    assert "nope" in failed.stdout


def test_bazelisk_runs_the_hook_which_configures_and_passes_everything_on(win):
    win.bzconf("init")
    shutil.rmtree(win.linux.root / ".bzconf")
    bazelisk = win.linux.bin / "bazel.exe"
    shutil.copy(packages.bazelisk().with_name("bazelisk-windows_amd64.exe"), bazelisk)
    real = win.add_program("real/bazel.exe", ECHO)
    # Bazelisk would make a symlink to it here, which Wine cannot.
    win.add_program(f"cache/local/{re.sub('[^A-Za-z0-9]', '-', real)}/bin/bazel.exe", ECHO)
    settings = {
        "USE_BAZEL_VERSION": real,
        "BAZELISK_HOME": on_windows(win.linux.bin / "cache"),
        "WINEPATH": on_windows(win.linux.bin),
    }
    arguments = ["cquery", "deps(//:a)", "--copt=-DA=b c"]
    without = win.run(bazelisk, *arguments, code=7, **settings)
    assert "bzconf is not installed" in without.stderr and str(arguments) in without.stdout
    win.add_program("bzconf.exe", " ".join(BZCONF))
    done = win.run(bazelisk, *arguments, code=7, **settings)
    assert "has configured this checkout" in done.stderr and done.stdout.strip() == str(arguments)


def test_mingw_and_python_are_found_on_path_and_headers_need_symlinks(win):
    win.linux.write(
        {"bzconf.yaml": "uses: []\ndependencies:\n  python: {embed: true}\n  gcov: {program: gcov}"}
    )
    win.variables["PATH"] += r";C:\Python;C:\mingw\bin"
    win.variables |= dict.fromkeys(["PROGRAMFILES", "PROGRAMFILES(X86)"], r"C:\nowhere")
    win.variables["BZCONF_COPT"] = r'"-DWHERE=C:\a b"'
    assert "turn on Developer Mode" in win.bzconf(code=1).stderr
    plan = win.plan(DEVENV_SYMLINKS="1")
    assert plan["cc"]["path"] == prefix.MINGW
    assert r'"--copt=-DWHERE=C:\\a b"' in win.linux.rc_text()
    found = plan["dependencies"]
    assert found["python"]["version"].startswith("3.12.") and found["gcov"]["version"] == "5.3.0"
    assert "python312.lib" in win.linux.read(".bzconf/config.log")


def test_a_real_library_of_a_conda_environment_links_with_msvcs_flags(win):
    zlib = packages.conda("windows-zlib", ["zlib"], platform="win-64") / "Library"
    entry = "{header: zlib.h, library: zlib, symbol: zlibVersion}"
    win.linux.write({"bzconf.yaml": f"uses: []\ndependencies:\n  zlib: {entry}"})
    win.variables |= {"CONDA_PREFIX": on_windows(zlib.parent), "DEVENV_SYMLINKS": "1"}
    win.variables["PATH"] += ";" + on_windows(zlib / "bin")
    assert win.plan("--linkopt=/WX")["dependencies"]["zlib"]["found"]
    written = "".join(path.read_text() for path in win.linux.root.glob(".bzconf/*/BUILD"))
    assert '"-DEFAULTLIB:zlib.lib"' in written and '"-LIBPATH:BZCONF_DEPENDENCY_' in written


def test_what_needs_linux_says_so(win):
    win.linux.write({"bzconf.yaml": "uses: [cuda]\n"})
    assert "only on Linux" in win.bzconf("--cuda", code=1).stderr
    assert "Linux only" in win.bzconf("install", "--prefix=out", code=1).stderr


def test_the_committed_package_has_the_same_bytes_as_on_linux(win):
    win.linux.write({"bzconf.yaml": "checks: {io: {header: stdio.h}}\n"})
    win.bzconf("generate")
    assert not win.linux.bzconf("generate", "--check").stderr
    assert (
        b"\r"
        not in (win.linux.root / "third_party/bzconf/rules/dispatch/dispatch.bzl").read_bytes()
    )
