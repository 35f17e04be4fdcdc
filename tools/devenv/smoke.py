"""`tools/smoke`. It uses Python's own library alone, and nothing that only Linux has."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


def check(package: Path) -> None:
    """`package` is a checkout or a wheel. Exits if a step fails."""
    with tempfile.TemporaryDirectory(prefix="bzconf-smoke-", ignore_cleanup_errors=True) as name:
        venv, workspace = Path(name, "venv"), Path(name, "hello")
        programs = venv / ("Scripts" if sys.platform == "win32" else "bin")
        env = {**os.environ, "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
        env.pop("PYTHONPATH", None)
        workspace.mkdir()

        def run(program: str, *arguments: str) -> str:
            print("$", program, *arguments, flush=True)
            path = shutil.which(program, path=env["PATH"]) or sys.exit(f"{program} is missing")
            done = subprocess.run(
                [path, *arguments],
                cwd=workspace,
                env=env,
                stdout=subprocess.PIPE,
                text=True,
                check=False,
            )
            print(done.stdout, end="", flush=True)
            return sys.exit(done.returncode) if done.returncode else done.stdout

        run(sys.executable, "-m", "venv", str(venv))
        run("python", "-m", "pip", "install", "--quiet", "--only-binary=:all:", str(package))
        plan = json.loads(run("bzconf", "init", "--no-input", "--uses=none", "--json"))
        greeting = "Hello, with AVX2." if "avx2" in plan["settings"] else "Hello."
        try:
            for flags, expected in (([], greeting), (["--config=baseline"], "Hello.")):
                if run("bazel", "run", *flags, "//:hello").strip() != expected:
                    sys.exit(f"error: the program should have said: {expected}")
            run("bzconf", "--check")
        finally:
            run("bazel", "shutdown")
