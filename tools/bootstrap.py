"""Virtual environments that are made on first use. This needs nothing but Python itself."""

import os
import sys

_TOOLS = os.path.dirname(os.path.realpath(__file__))
_FOR_SHIPPING = "bzconf/shipping/requirements.txt"


def environment(folder: str, *names: str) -> str:
    """Make `folder` a virtual environment with these requirement files; return its packages."""
    requirements = [os.path.join(_TOOLS, name) for name in names]
    wanted = f"{sys.version}\n" + "".join(_text(path) or "" for path in requirements)
    record = os.path.join(folder, "installed.txt")
    if _text(record) != wanted:
        _install(folder, requirements, record, wanted)
    if sys.platform == "win32":
        return os.path.join(folder, "Lib", "site-packages")
    return os.path.join(folder, "lib", "python{}.{}".format(*sys.version_info), "site-packages")


def _text(path: str) -> str | None:
    try:
        with open(path, encoding="utf-8") as file:
            return file.read()
    except OSError:
        return None


def _install(folder: str, requirements: list[str], record: str, wanted: str) -> None:
    import compileall
    import subprocess

    python = os.path.join(folder, "Scripts" if sys.platform == "win32" else "bin", "python")
    # Without -I, pip would skip a library that PYTHONPATH happens to hold today.
    pip = [python, "-I", "-m", "pip", "install", "--quiet"]
    steps = (
        (
            # What another Python left behind would not work with this one.
            [sys.executable, "-I", "-m", "venv", "--clear", folder],
            "install Python's venv module (python3-venv).",
        ),
        (
            [*pip, *(f"--requirement={path}" for path in requirements)],
            "check that pip can reach its package index, then run this again.",
        ),
    )
    os.makedirs(os.path.dirname(folder), exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_EX)
        if _text(record) == wanted:  # Another run did it while this one waited.
            return
        print(f"Installing Python libraries into {folder} (once).", file=sys.stderr)
        for argv, fix in steps:
            done = subprocess.run(
                argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
            )
            if done.returncode:
                sys.exit(f"{done.stdout}{done.stderr}error: cannot set up {folder}.\n  Fix: {fix}")
        compileall.compile_dir(_TOOLS, quiet=2)
        with open(record, "w", encoding="utf-8") as file:
            file.write(wanted)


def configure(checkout: str) -> int:
    """Run bzconf in this process; outside any workspace, on the checkout's own."""
    try:
        folder = os.path.join(checkout, ".bzconf-venv")
        sys.path.insert(1, environment(folder, "requirements.txt"))
        if "install" in sys.argv[1:2]:
            sys.path.insert(2, environment(os.path.join(folder, "shipping"), _FOR_SHIPPING))
    except OSError as error:
        sys.exit(f"error: {error}.\n  Fix: make the checkout writable, or `pip install` it.")
    except KeyboardInterrupt:
        return 130

    from pathlib import Path

    from bzconf import __main__
    from bzconf.base import paths as workspace

    if not workspace.enclosing(Path.cwd()) and "init" not in sys.argv[1:2]:
        os.environ.setdefault("BZCONF_WORKSPACE", checkout)
    return __main__.main()


def develop(module: str) -> None:
    """Become `python -m devenv.MODULE`, in the environment that has the development tools."""
    from devenv.cache import ROOT

    folder = ROOT / "venv-{}.{}".format(*sys.version_info)
    environment(str(folder), "requirements.txt", "requirements-dev.txt", _FOR_SHIPPING)
    env = {**os.environ, "PYTHONPATH": _TOOLS, "PYTHONPYCACHEPREFIX": str(ROOT / "bytecode")}
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    python = str(folder / "bin/python")
    os.execve(python, [python, "-m", f"devenv.{module}", *sys.argv[1:]], env)
