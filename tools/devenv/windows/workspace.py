"""A scratch workspace on drive Z, in which bzconf runs on Windows' Python."""

import json
from pathlib import Path
from typing import Any

from devenv.cache import ROOT
from devenv.windows import prefix
from devenv.workspace import CHECKOUT, Done, Workspace

BZCONF = (prefix.PYTHON, "-m", "devenv.windows.entry")
# If a run ends while one of its tools is starting another, Wine leaves that one waiting for ever
# with the run's stderr open. So this reads stderr up to a line of its own, and not to its end.
_WINE = """
exec 3>&1
{ wine "$@" 2>&1 >&3 3>&-; echo "@exit $?"; } | while IFS= read -r line; do
  case $line in *"@exit "*) printf %s "${line%@exit *}" >&2; exit "${line##* }" ;; esac
  printf '%s\\n' "$line" >&2
done
"""


def on_windows(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


class WindowsWorkspace:
    """`linux` is the same folder as Linux sees it. `variables` are those of the Windows side."""

    def __init__(self, linux: Workspace) -> None:
        self.linux = linux
        self.prefix = prefix.prefix()
        self.variables = {
            "PATH": rf"{on_windows(linux.bin)};C:\windows\system32",
            "USERPROFILE": on_windows(linux.home),
            "BZCONF_OFFER": "none",
        }
        linux.write({"bzconf.yaml": "uses: []\n"})
        prefix.start(self.prefix)

    def add_program(self, name: str, command: str) -> str:
        """Put a program on PATH that runs `command` with its own arguments."""
        prefix.add_program(self.prefix, self.linux.bin / name, command)
        return on_windows(self.linux.bin / name)

    def run(self, *argv: object, code: int | None = 0, **variables: str) -> Done:
        return self.linux.run(
            *("sh", "-c", _WINE, "wine"),
            *argv,
            code=code,
            **prefix.variables(self.prefix),
            PYTHONPATH=on_windows(CHECKOUT / "tools"),
            PYTHONPYCACHEPREFIX=on_windows(ROOT / "bytecode-windows"),
            DEVENV_VARIABLES=json.dumps(self.variables | variables),
            **variables,
        )

    def bzconf(self, *arguments: object, code: int | None = 0, **variables: str) -> Done:
        return self.run(*BZCONF, *arguments, code=code, **variables)

    def plan(self, *arguments: object, **variables: str) -> Any:
        return json.loads(self.bzconf(*arguments, "--json", code=0, **variables).stdout)
