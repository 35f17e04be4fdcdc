"""Visual Studio's compilers, and the variables that they need, found as Bazel finds them.

Bazel runs `vcvarsall.bat` itself, so a developer prompt makes no difference to it, or to bzconf.
"""

import os
import platform
from pathlib import Path
from typing import NamedTuple

from bzconf.base.triple import family_of
from bzconf.base.version import Version
from bzconf.machine.host import Host
from bzconf.toolchain.compiler import Unusable

INSTALL = 'install Visual Studio or its Build Tools, with "Desktop development with C++".'
_SECONDS = 60
_WITH_CXX = "Microsoft.VisualStudio.Component.VC.Tools.x86.x64"


def machine() -> str:
    """Visual Studio's name for this machine's CPU family."""
    return "arm64" if family_of(platform.machine()) == "aarch64" else "x64"


class Toolset(NamedTuple):
    """One version of MSVC, in the `VC` folder of one Visual Studio."""

    root: Path
    version: str

    @property
    def compiler(self) -> str:
        """The `cl.exe` that Bazel runs, of the several that a toolset has."""
        return str(self.root / "Tools/MSVC" / self.version / "bin/Hostx64" / machine() / "cl.exe")


def toolset_of(path: str) -> Toolset | None:
    """The toolset that holds a program, if one does."""
    for folder in Path(path).parents:
        if (folder.parent.name.lower(), folder.parent.parent.name.lower()) == ("msvc", "tools"):
            return Toolset(folder.parents[2], folder.name)
    return None


def toolsets(host: Host) -> list[Toolset]:
    """Best first: BAZEL_VC's or BAZEL_VS's, a developer prompt's, and then the newest."""
    stated = [Path(folder) for folder in [host.variable("BAZEL_VC")] if folder]
    stated += [Path(folder, "VC") for folder in [host.variable("BAZEL_VS")] if folder]
    of_prompt = toolset_of(host.which("cl") or "")
    found = toolsets_in(host, stated) + ([of_prompt] if of_prompt else [])
    found += toolsets_in(host, _roots(host))
    wanted = host.variable("BAZEL_VC_FULL_VERSION")
    found.sort(key=lambda toolset: toolset.version != wanted)
    return [toolset for toolset in dict.fromkeys(found) if os.path.isfile(toolset.compiler)]


def toolsets_in(host: Host, roots: list[Path]) -> list[Toolset]:
    """Those in these `VC` folders, the newest first."""
    found = [Toolset(root, f.name) for root in roots for f in host.glob("Tools/MSVC/*", root)]
    return sorted(found, key=lambda toolset: Version.find(toolset.version) or (), reverse=True)


def _roots(host: Host) -> list[Path]:
    """The `VC` folder of each install. Only vswhere knows of those outside Program Files."""
    query = ["-products", "*", "-requires", _WITH_CXX, "-property", "installationPath", "-utf8"]
    records = Path(host.variable("PROGRAMDATA") or "", "Microsoft/VisualStudio/Packages/_Instances")
    roots = []
    for base in host.program_folders():
        roots += host.glob("Microsoft Visual Studio/*/*/VC", base)
        for vswhere in host.glob("Microsoft Visual Studio/Installer/vswhere.exe", base):
            answer = host.ask([str(vswhere), *query], also_watch=lambda _: [str(records)])
            roots += [Path(line.strip(), "VC") for line in answer.stdout.splitlines() if answer.ok]
    return roots


def environment(host: Host, compiler: str) -> dict[str, str] | Unusable:
    """PATH, INCLUDE and LIB for `cl.exe`, or for a clang-cl, which borrows the best toolset's."""
    if Path(compiler).stem.lower() == "cl":
        toolset = toolset_of(compiler)
        if not toolset:
            return Unusable(compiler, "is outside Visual Studio, where Bazel seeks it", INSTALL)
    elif not (toolset := next(iter(toolsets(host)), None)):
        return Unusable(compiler, "needs the headers and libraries of Visual Studio", INSTALL)

    script = toolset.root / "Auxiliary/Build/vcvarsall.bat"
    call = ["call", str(script), "amd64" if machine() == "x64" else "amd64_arm64"]
    call += filter(None, [host.variable("BAZEL_WINSDK_FULL_VERSION")])
    call.append(f"-vcvars_ver={toolset.version}")
    system32 = os.path.join(host.env.get("SYSTEMROOT", ""), "system32")
    answer = host.ask(
        [os.path.join(system32, "cmd.exe"), "/d", "/c", *call, ">", "NUL", "&&", "set"],
        also_watch=lambda _: _sdk_folders(host),
        env=host.tool_env | {"PATH": system32, "VSCMD_SKIP_SENDTELEMETRY": "1"},
        seconds=_SECONDS,
    )
    # cmd writes in the console's code page.
    text = answer.stdout.encode(errors="surrogateescape").decode("oem", errors="replace")
    pairs = (line.partition("=") for line in text.splitlines())
    variables = {name.upper(): value for name, _, value in pairs}
    if not variables.get("INCLUDE") or not variables.get("LIB"):
        fix = "repair Visual Studio, and add a Windows SDK to it."
        return Unusable(compiler, f"gets no headers and libraries from {script}", fix)
    return {name: variables[name] for name in ("PATH", "INCLUDE", "LIB")}


def _sdk_folders(host: Host) -> list[str]:
    return [str(base / "Windows Kits/10/Include") for base in host.program_folders()]
