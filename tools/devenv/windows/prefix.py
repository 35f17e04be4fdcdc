"""A Wine prefix with real Windows builds of Python, MinGW's gcc, clang and lld on its drive C.

Visual Studio cannot be had. In its place is a folder of the same layout, whose `cl.exe` is that
clang under MSVC's macros, and whose headers and C runtime are stubs.
"""

import os
import shutil
import subprocess
import zipfile
from pathlib import Path

from devenv import packages
from devenv.cache import once, run

PYTHON = r"C:\Python\python.exe"
MINGW = r"C:\mingw\bin\gcc.exe"
CLANG_CL = r"C:\Program Files\LLVM\bin\clang-cl.exe"
VISUAL_STUDIO = r"C:\Program Files\Microsoft Visual Studio\2022\Community"
TOOLSET = rf"{VISUAL_STUDIO}\VC\Tools\MSVC\14.40.33807"
MSVC = rf"{TOOLSET}\bin\Hostx64\x64\cl.exe"

_HERE = Path(__file__).parent
_ZIG = r'"C:\Program Files\LLVM\bin\zig.exe"'  # It holds a whole clang and lld.
_AS_MSVC = "-fms-compatibility-version=19.40.33811 -Wno-builtin-macro-redefined -U__clang__"
_HEADERS = {
    "cstddef": "#define _MSVC_STL_UPDATE 202402L\n",
    "cstdlib": "",
    "sys/types.h": "typedef long off_t;\n",
    "malloc.h": "",
    "new": "",
    "stdio.h": '#ifdef __cplusplus\nextern "C"\n#endif\nint printf(const char*, ...);\n',
    "utility": "",
}
_FROM_MSVCRT = ("exit", "free", "malloc", "printf", "__CxxFrameHandler3")


def variables(prefix: Path) -> dict[str, str]:
    """What makes `wine` use this prefix, quietly and with no window."""
    return {
        "WINEPREFIX": str(prefix),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml=;winedbg.exe,winemenubuilder.exe=d",
    }


def start(prefix: Path) -> None:
    """Start Wine's services, so that they hold no caller's pipe. They end when left idle."""
    for command in (["wineserver", "--persistent=20"], ["wine", "cmd", "/c", "exit"]):
        quiet = subprocess.DEVNULL
        env = os.environ | variables(prefix)
        subprocess.run(command, env=env, stdin=quiet, stdout=quiet, stderr=quiet, check=False)


def on_linux(prefix: Path, path: str) -> Path:
    """Where a path of drive C really is."""
    return prefix / "drive_c" / path.removeprefix("C:\\").replace("\\", "/")


def add_program(prefix: Path, path: Path, command: str) -> None:
    """Make `path` a Windows program that runs `command` with its own arguments."""
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(prefix / "drive_c/shim.exe", path)
    path.with_name(f"{path.name}.txt").write_text(command)


def prefix() -> Path:
    python = packages.conda("windows-python", ["python=3.12"], platform="win-64")
    mingw = packages.conda("mingw", ["m2w64-gcc"], platform="win-64")
    libraries = packages.requirements_for("x86_64-pc-windows-msvc")
    zig = packages.windows_zig()

    def fill(folder: Path) -> None:
        folder.mkdir()
        start(folder)
        _wine(folder, "winecfg", "-v", "win10")
        home = shutil.copytree(python, folder / "drive_c/Python")
        (home / "DLLs/_wmi.pyd").unlink()  # It crashes Wine 8, and Python can do without it.
        shutil.copytree(libraries, home / "Lib/site-packages", dirs_exist_ok=True)
        (folder / "drive_c/mingw").symlink_to(mingw / "Library/mingw-w64")
        _wine(folder, MINGW, _HERE / "shim.c", "-o", r"C:\shim.exe")
        library = r"C:\windows\system32\bcryptprimitives.dll"
        _wine(folder, MINGW, "-shared", _HERE / "random.c", "-o", library)
        _add_llvm(folder, zig)
        _add_visual_studio(folder)

    sources = [_HERE / name for name in ("shim.c", "random.c", "runtime.cc", "vcvarsall.bat")]
    recipe = [path.read_text() for path in (Path(__file__), *sources)]
    return once("wine", [*recipe, packages.REQUIREMENTS.read_text()], fill)


def _wine(prefix: Path, *command: object) -> None:
    settings = [f"{name}={value}" for name, value in variables(prefix).items()]
    run("env", *settings, r"WINEPATH=C:\mingw\bin", "wine", *command)


def _add_llvm(prefix: Path, zig: Path) -> None:
    tools = on_linux(prefix, CLANG_CL).parent
    add_program(prefix, tools / "clang-cl.exe", f"{_ZIG} clang --driver-mode=cl")
    add_program(prefix, tools / "lld-link.exe", f"{_ZIG} lld-link")
    add_program(prefix, tools / "llvm-lib.exe", f"{_ZIG} lib")
    with zipfile.ZipFile(zig) as wheel:
        (tools / "zig.exe").write_bytes(wheel.read("ziglang/zig.exe"))
        headers = [name for name in wheel.namelist() if name.startswith("ziglang/lib/include/")]
        wheel.extractall(prefix / "zig", headers)
    (tools.parent / "lib/clang/19").mkdir(parents=True)
    (prefix / "zig/ziglang/lib/include").rename(tools.parent / "lib/clang/19/include")


def _add_visual_studio(prefix: Path) -> None:
    toolset, cl = on_linux(prefix, TOOLSET), on_linux(prefix, MSVC)
    add_program(prefix, cl, f"{_ZIG} clang --driver-mode=cl {_AS_MSVC}")
    add_program(prefix, cl.with_name("link.exe"), f"{_ZIG} lld-link")
    scripts = on_linux(prefix, VISUAL_STUDIO) / "VC/Auxiliary/Build"
    for folder in (scripts, toolset / "include/sys", toolset / "lib/x64"):
        folder.mkdir(parents=True)
    (scripts / "vcvarsall.bat").write_text((_HERE / "vcvarsall.bat").read_text(), newline="\r\n")
    for name, text in _HEADERS.items():
        (toolset / "include" / name).write_text(text)

    work = toolset / "lib/x64"
    (work / "dll.def").write_text("\n".join(["LIBRARY msvcrt.dll", "EXPORTS", *_FROM_MSVCRT]))
    run("lld-link-19", "/def:dll.def", "/machine:x64", "/out:dll.lib", cwd=work)
    flags = ("--target=x86_64-pc-windows-msvc", "-fno-exceptions")
    run("clang-19", *flags, "-c", _HERE / "runtime.cc", cwd=work)
    for name in ("msvcrt", "msvcrtd", "oldnames"):
        run("lld-link-19", "/lib", "runtime.o", "dll.lib", f"/out:{name}.lib", cwd=work)
