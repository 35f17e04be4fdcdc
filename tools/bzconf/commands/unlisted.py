"""For `doctor`: the modules of the build that use bzconf, and that the project does not list."""

import os
import re
from collections.abc import Iterator

from bzconf.base.errors import Finding
from bzconf.base.paths import PACKAGE, PROJECT_FILE
from bzconf.bazel.repositories import Repository
from bzconf.commands import module_graph
from bzconf.emit import committed
from bzconf.engine.request import Request
from bzconf.features.project import modules
from bzconf.workspace.modules import NEEDED


def findings(request: Request) -> Iterator[Finding]:
    """Each such module, and each header that hides another. Their project files are not read."""
    listed = {str(module.folder) for module in request.project.modules}
    headers = {}
    for repo, folder in _using_bzconf(request):
        if os.path.realpath(folder) in listed:
            continue
        name = _module_name(repo, request)
        headers[name] = committed.header_path(folder)
        is_visible = not repo.startswith("@@")
        yield Finding(
            f"the module {name} uses bzconf and is not listed, so it is built with its defaults "
            "and fallbacks, and with no GPU.",
            ("" if is_visible else f"give MODULE.bazel a bazel_dep on {name}, ")
            + f"add `{name}:` under `modules` in {PROJECT_FILE}, and run bzconf.",
        )
    yield from modules.clashes(request.project, headers)


def _using_bzconf(request: Request) -> list[Repository]:
    """Those that MODULE.bazel names, and any other that a target of this workspace leads to."""
    calls = [*(request.modules.bzlmod or ()), *(request.modules.legacy or ())]
    names = [call.named.get("name") for call in calls if call.function == "bazel_dep"]
    repos = [request.modules.repo(name) for name in names if name and name not in NEEDED]
    has_more = any(call.function not in ("module", "workspace", "bazel_dep") for call in calls)
    if not request.facts.bazel.path or not (repos or has_more):
        return []
    direct = "".join(f' + "@{repo}//{PACKAGE}:linux"' for repo in repos)
    query = f'filter("//{PACKAGE}[/:]", deps(//...)){direct}'
    return module_graph.repositories(request.workspace, request.given).holding(query).repositories


def _module_name(repo: str, request: Request) -> str:
    parts = re.split("[~+]", repo.lstrip("@"))
    for call in request.modules.bzlmod or ():
        if call.function == "bazel_dep" and call.named.get("repo_name") == parts[0]:
            return call.named["name"]
    return parts[0] if len(parts) < 3 else parts[-1]  # The last part names an extension's own.
