"""What a built file holds for GPUs, and an imitation of the kernel's list of AMD's."""

import re

from devenv import packages


def cuda_code(ws, path, *flags):
    """The binary code and the PTX, with one entry for each copy."""
    tool = packages.conda("cuobjdump") / "bin/cuobjdump"
    listing = ws.run(tool, *flags, "-lelf", "-lptx", path).stdout
    return [sorted(re.findall(rf"sm_(\w+)\.{kind}", listing)) for kind in ("cubin", "ptx")]


def hip_code(ws, path):
    listing = ws.run("roc-obj-ls", path).stdout
    return sorted(re.findall(r"amdhsa--(\S+)", listing))


def kfd(ws, *versions):
    """A CPU's node, and then one for each version, such as 90010 for gfx90a."""
    for index, version in enumerate((0, *versions)):
        text = f"simd_count {4 * bool(version)}\ngfx_target_version {version}\nunique_id {index}\n"
        ws.write({ws.system / f"sys/class/kfd/kfd/topology/nodes/{index}/properties": text})
