"""Finds a library by asking pkg-config."""

import os
import shlex

from bzconf.base.process import Completed
from bzconf.dependencies.dependency import Dependency, NotFound
from bzconf.machine.host import Host
from bzconf.state import stamp


def find(host: Host, package: str) -> Dependency | NotFound:
    """`package` is a name, perhaps with a version, such as `zlib >= 1.2`."""
    tool = host.which("pkg-config") or host.which("pkgconf")
    if not tool:
        return NotFound("pkg-config was not found.")
    env = stamp.matching(host.env, ("PKG_CONFIG*", "PATH"))
    default_path = host.ask([tool, "--variable=pc_path", "pkg-config"], env=env).stdout.strip()
    search_path = os.pathsep.join([*env.values(), default_path])
    folders = [folder for folder in search_path.split(os.pathsep) if os.path.isabs(folder)]
    files = [*folders, *(os.path.join(folder, f"{package.split()[0]}.pc") for folder in folders)]
    host.cache.watch(files)

    def ask(part: str) -> Completed:
        argv = [tool, "--print-errors", "--short-errors", part, package]
        return host.ask(argv, lambda _: files, env)

    cflags, libs = ask("--cflags"), ask("--libs")
    for result in (cflags, libs):
        if not result.ok:
            return NotFound(result.complaint)
    words = shlex.split(cflags.stdout)
    include_dirs = [word.removeprefix("-I") for word in words if word.startswith("-I")]
    links = {f"include{index}": folder for index, folder in enumerate(include_dirs)}
    return Dependency(
        package,
        links=links,
        includes=tuple(links),
        defines=tuple(word.removeprefix("-D") for word in words if word.startswith("-D")),
        linkopts=tuple(shlex.split(libs.stdout)),
    )
