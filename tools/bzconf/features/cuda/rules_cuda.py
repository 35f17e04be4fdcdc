"""rules_cuda, where the workspace has it: what its version takes, and the flags that it needs."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bzconf.base.version import Version
from bzconf.engine.request import Request
from bzconf.features.cuda.arch import Archs, CudaArch
from bzconf.features.cuda.toolkits import Toolkit
from bzconf.state.machine_package import MachinePackage
from bzconf.toolchain import standards

# The first release that takes each architecture beyond 9.0a. None has 8.8.
_SINCE = {
    **dict.fromkeys(("100", "100a", "101", "101a", "120", "120a"), (0, 2, 5)),
    **dict.fromkeys(("100f", "101f", "103", "103a", "103f", "120f"), (0, 3, 0)),
    **dict.fromkeys(("121", "121a", "121f"), (0, 3, 0)),
    **dict.fromkeys(("110", "110a", "110f"), (0, 3, 1)),
}
_TOOLKIT_CALLS = (
    ".toolkit",
    ".local_toolchain",
    "rules_cuda_toolchains",
    "rules_cuda_dependencies",
)


class RulesCuda(NamedTuple):
    """`version` is None for a checkout, which is taken for the newest."""

    repo: str
    version: Version | None = None
    toolkit_path: str = ""
    downloads_toolkit: bool = False
    place: str = ""  # Of the call that says either.

    def knows(self, arch: CudaArch) -> bool:
        is_too_old = self.version and self.version < _SINCE.get(str(arch), ())
        return arch.number != 88 and not is_too_old

    def flag(self, name: str, value: object) -> str:
        return f"--@{self.repo}//cuda:{name}={value}"

    def switch_flags(self, compiler: str, *, is_on: bool) -> list[str]:
        return [self.flag("enable", is_on), self.flag("compiler", compiler)]

    def mirror(self, flags: Sequence[str]) -> Iterator[str]:
        """`--copt` and `--cxxopt` do not reach its compilers."""
        for flag in flags:
            name, _, value = flag.partition("=")
            if name in ("--copt", "--cxxopt") and (year := standards.named_by(value)):
                yield self.flag("copts", f"-std=c++{year}")
            elif name in ("--copt", "--cxxopt"):
                yield self.flag("host_copts", value)

    def toolkit_flags(
        self, request: Request, toolkit: Toolkit, archs: Archs, clang: str | None
    ) -> Iterator[str]:
        root = toolkit.root
        if tree := conventional_tree(toolkit):
            root = f"{request.workspace}/{tree.folder}/toolkit"
        elif toolkit.layout == "debian":  # It knows Debian's layout by this very folder.
            root = os.path.dirname(os.path.dirname(toolkit.nvcc))
        yield f"--repo_env=CUDA_PATH={root}"
        if clang:
            yield f"--repo_env=CUDA_CLANG_PATH={clang}"
        specs = [f"compute_{arch}:sm_{arch}" for arch in archs.sass]
        specs += [f"compute_{arch}:compute_{arch}" for arch in archs.ptx]
        yield self.flag("archs", ";".join(specs))

    def __str__(self) -> str:
        return f"rules_cuda {self.version or ''}".strip()


def find(request: Request) -> RulesCuda | None:
    modules, found = request.modules, None
    calls = (*(modules.legacy or ()), *(modules.bzlmod or ()))
    for call in modules.legacy or ():
        repo, _, label = "".join(call.positional[:1]).lstrip("@").partition("//")
        if call.function == "load" and label == "cuda:repositories.bzl":
            found = RulesCuda(repo)
        elif call.named.get("name") == "rules_cuda" and call.function != "workspace":
            found = found or RulesCuda("rules_cuda")
    if dependency := modules.dependency("rules_cuda"):
        is_overridden = any(call.named.get("module_name") == "rules_cuda" for call in calls)
        version = None if is_overridden else Version.find(dependency.named.get("version", ""))
        found = RulesCuda(modules.repo("rules_cuda"), version)
    for call in calls:
        if found and call.function.endswith(_TOOLKIT_CALLS):
            path, downloads = call.named.get("toolkit_path", ""), "components_mapping" in call.named
            found = found._replace(toolkit_path=path, downloads_toolkit=downloads, place=call.place)
    return found


def conventional_tree(toolkit: Toolkit) -> MachinePackage | None:
    """It takes only NVIDIA's own layout, which symlinks can give to any toolkit."""
    if toolkit.layout not in ("conda", "wheel"):
        return None
    links = {
        "bin": os.path.dirname(toolkit.nvcc),
        "include": toolkit.home.include_dir,
        "lib64": os.path.dirname(toolkit.home.cudart),
        "nvvm": f"{toolkit.root}/nvvm",
        **({"targets": f"{toolkit.root}/targets"} if toolkit.layout == "conda" else {}),
    }
    # In a folder below the BUILD file, which would hide it from rules_cuda's glob.
    links = {f"toolkit/{name}": target for name, target in links.items()}
    return MachinePackage(f"{toolkit}, laid out for rules_cuda", links=links)
