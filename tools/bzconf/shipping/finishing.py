"""The steps between a laid-out tree and its destination, which a prefix and a wheel share."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from bzconf.machine.host import Host
from bzconf.shipping.targets import Build
from bzconf.shipping.tree import Tree

if TYPE_CHECKING:
    from bzconf.shipping.needs import SystemNeeds
    from bzconf.shipping.relocation import Policy


def finish(
    tree: Tree,
    build: Build,
    staging: Path,
    env: Mapping[str, str],
    policy: Callable[[], "Policy"],
    *,
    strip: bool = False,
    audit: bool = True,
) -> "SystemNeeds | None":
    """Relocate and audit the binaries. A tree that has none is spared the slow imports."""
    found = None
    if any(item.is_binary for item in tree.items.values()):
        from bzconf.shipping import relocation

        plan = build.configured.plan
        # What starts only because of this shell's variables would not start elsewhere.
        clean = {name: value for name, value in env.items() if name != "LD_LIBRARY_PATH"}
        host = Host(clean | ({"CUDA_HOME": plan["cuda"]["path"]} if plan.get("cuda") else {}))
        relocation.Relocation(tree, build, policy(), staging, host, strip=strip).run()
        if audit:
            from bzconf.shipping import needs

            found = needs.of(tree, staging, plan, host)
    _warn_of_own_folders(tree, build)
    return found


def _warn_of_own_folders(tree: Tree, build: Build) -> None:
    """Only the project can have put such a path there, in a template or a macro."""
    folders = [os.fsencode(folder) for folder in build.own_folders]
    for path, item in tree:
        if named := item.first_named(folders):
            tree.warnings.append(f"{path} names {os.fsdecode(named)}, a folder of this build.")
