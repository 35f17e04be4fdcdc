"""AMD's GPU architectures, such as `gfx90a` and `gfx90a:xnack+`."""

import re
from collections.abc import Iterable

from bzconf.base.errors import Malformed

SPIRV = "amdgcnspirv"  # ROCm's runtime compiles this for whichever GPU it finds.
_ARCH = re.compile(r"gfx([0-9]{1,2}[0-9a-f]{2}|[0-9]+(-[0-9]+)?-generic)(:(sramecc|xnack)[+-])*")
# The GPUs that run each generic architecture's code, as LLVM's TargetParser groups them.
_GENERIC = {
    "gfx9-generic": "gfx90[02469c]",
    "gfx9-4-generic": "gfx9(4.|50)",
    "gfx10-1-generic": "gfx101.",
    "gfx10-3-generic": "gfx103.",
    "gfx11-generic": "gfx11[05].",
    "gfx11-7-generic": "gfx117.",
    "gfx12-generic": "gfx120.",
    "gfx12-5-generic": "gfx125.",
    "gfx13-generic": "gfx131.",
}
_PRODUCTS = {"mi50": "gfx906", "mi100": "gfx908", "mi210": "gfx90a", "mi250": "gfx90a"}
_PRODUCTS |= {"mi300": "gfx942", "mi325": "gfx942", "mi350": "gfx950", "mi355": "gfx950"}


def parse(text: str) -> list[str]:
    """The architectures in a list, each with its features in the compiler's order, or `native`."""
    found = []
    for typed in re.findall(r"[^,;\s\"'\[\]]+", text.lower().replace("--offload-arch=", "")):
        word = f"gfx{typed}" if typed[0].isdigit() else typed
        if product := _PRODUCTS.get(word.rstrip("ax")):
            raise Malformed(f"{word!r} is a GPU's name.", f"write its architecture, {product}.")
        if word not in ("native", SPIRV) and not _ARCH.fullmatch(word):
            raise Malformed(
                f"{word[:40]!r} is not an AMD GPU architecture.",
                "write it like gfx90a, gfx90a:xnack+, gfx11-generic or native.",
            )
        name, *features = word.split(":")
        found.append(":".join([name, *sorted(set(features))]))
    if not found:
        raise Malformed("the list of AMD GPU architectures is empty.", "name one, such as gfx90a.")
    return in_order(found)


def in_order(archs: Iterable[str]) -> list[str]:
    return sorted(set(archs), key=lambda arch: (len(processor(arch)), arch))


def processor(arch: str) -> str:
    """An architecture without its features."""
    return arch.partition(":")[0]


def is_generic(arch: str) -> bool:
    return processor(arch).endswith("-generic")


def is_of_one_gpu(arch: str) -> bool:
    return arch != SPIRV and not is_generic(arch)


def runs_on(arch: str, gpu: str) -> bool:
    if arch == SPIRV:
        return True
    return bool(re.fullmatch(_GENERIC.get(processor(arch), processor(arch)), processor(gpu)))
