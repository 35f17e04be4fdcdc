"""What would break a build in a workspace as it stands. Nothing is written."""

import os
import re
from collections.abc import Iterator, Sequence

from bzconf import upstream
from bzconf.answers.resolve import Inputs
from bzconf.base.errors import BzconfError, Finding
from bzconf.base.paths import PACKAGE, PROJECT_FILE, PROVED_FLAGS, RC
from bzconf.bazel.repositories import Repository
from bzconf.commands import configure, module_graph
from bzconf.commands.stages import Outcome
from bzconf.emit import committed, package
from bzconf.engine import rc_check
from bzconf.engine.request import Request
from bzconf.features.modules import feature as modules
from bzconf.machine.host import Host
from bzconf.state import files
from bzconf.workspace import bazel_version, hook
from bzconf.workspace.modules import NEEDED


def examine(inputs: Inputs) -> tuple[Sequence[str], list[Finding]]:
    """Warnings of what builds but may not run, and findings of what would not build."""
    try:
        if script := upstream.last_used(inputs.workspace):
            from bzconf.commands import stand_in

            result = stand_in.preview(script, inputs)
            return result.warnings, list(result.findings(inputs))
        outcome = configure.preview(inputs)
    except BzconfError as error:
        stale = "the configuration is stale: " if (inputs.workspace / RC).exists() else ""
        return [], [Finding(stale + error.summary, error.fix), *_of_bazel(inputs)]
    found = [*findings(inputs, outcome), *_of_unlisted_modules(outcome.plan.request)]
    warnings = [text for text in outcome.plan.warnings if text not in map(str, found)]
    if list(files.changed(inputs.workspace, outcome.configuration)) == [PROVED_FLAGS]:
        warnings.append("the flags in force have changed. They pass their proof; run bzconf.")
    return warnings, found


def findings(inputs: Inputs, outcome: Outcome) -> list[Finding]:
    flags = outcome.plan.flags
    return [
        *_staleness(inputs, outcome),
        *rc_check.findings(flags, flags.written),
        *_of_bazel(inputs),
    ]


def _staleness(inputs: Inputs, outcome: Outcome) -> Iterator[Finding]:
    stale = files.changed(inputs.workspace, outcome.configuration)
    stale.pop(PROVED_FLAGS, None)
    if not (inputs.workspace / RC).exists():
        yield Finding("this workspace has not been configured.", "run bzconf.")
    elif stale:
        names = ", ".join(files.headline(stale))
        yield Finding(f"the configuration is stale: {names} would change.", "run bzconf.")


def _of_bazel(inputs: Inputs) -> Iterator[Finding]:
    host = Host(inputs.env)
    path, installed, pinned, _ = bazel_version.detect(host, inputs.workspace)
    yield from filter(None, [hook.obstacle(host, inputs.workspace)])
    if not path:
        yield Finding("Bazel was not found on PATH.", "install Bazelisk or Bazel.")
    elif installed and pinned and installed[: len(pinned)] != pinned:
        yield Finding(
            f"{path} is Bazel {installed}, but .bazelversion asks for {pinned}.",
            "install Bazelisk, which follows .bazelversion, or that version of Bazel.",
        )


def _of_unlisted_modules(request: Request) -> Iterator[Finding]:
    """Each such module, and each header that hides another. Their project files are not read."""
    listed = {str(module.folder) for module in request.project.modules}
    headers = {}
    for repo, folder in _using_bzconf(request):
        if os.path.realpath(folder) in listed:
            continue
        name = _module_name(repo, request)
        if package.format_of(folder) < 3:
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
