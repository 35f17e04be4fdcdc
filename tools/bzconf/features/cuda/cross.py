"""Chooses a toolkit's headers and libraries for the CPU family that is built for."""

from dataclasses import replace

from bzconf.base.errors import Impossible
from bzconf.features.cuda.ranking import Target

_JETSON = "aarch64-linux"  # Up to CUDA 12. Servers have sbsa-linux, which from 13 on serves both.


def for_family(target: Target, family: str) -> Target:
    """Raises if the toolkit has none."""
    toolkit, archs = target
    is_jetson = family == "aarch64" and all(arch.is_tegra for arch in archs.every)
    homes = [home for home in toolkit.homes if home.family == family]
    homes.sort(key=lambda home: (home.name == _JETSON) != is_jetson)
    if is_jetson and toolkit.version.major < 13:
        homes = [home for home in homes if home.name != "sbsa-linux"]
    if not homes:
        major, minor = toolkit.version
        kind = "aarch64" if is_jetson and major < 13 else "sbsa"
        fixes = {
            "conda": "add conda's package cuda-nvcc_linux-aarch64 to that environment",
            "wheel": "unpack AArch64's wheel of nvidia-cuda-runtime, and move its lib folder to "
            f"{toolkit.root}/targets/sbsa-linux/lib",
        }
        fix = fixes.get(
            toolkit.layout, f"install NVIDIA's package cuda-cross-{kind}-{major}-{minor}"
        )
        if family != "aarch64":
            fix = "choose another with --cuda-path"
        raise Impossible(
            f"{toolkit} has no runtime library for {'a Jetson' if is_jetson else family}.",
            f"{fix}; or pass --no-cuda.",
            option="cuda-path",
        )
    return Target(replace(toolkit, home=homes[0]), archs)
