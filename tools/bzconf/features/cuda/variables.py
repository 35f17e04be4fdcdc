"""Other tools' variables for CUDA architectures, each put into bzconf's own spelling.

A word that is not known stays as it is. It is refused only if CUDA is built.
"""

import re

# As torch.utils.cpp_extension has them.
_TORCH_NAMES = {
    "kepler+tesla": "3.7",
    "kepler": "3.5+ptx",
    "maxwell+tegra": "5.3",
    "maxwell": "5.0 5.2+ptx",
    "pascal": "6.0 6.1+ptx",
    "volta+tegra": "7.2",
    "volta": "7.0+ptx",
    "turing": "7.5+ptx",
    "ampere+tegra": "8.7",
    "ampere": "8.0 8.6+ptx",
    "ada": "8.9+ptx",
    "hopper": "9.0+ptx",
    "blackwell+tegra": "11.0",
    "blackwell": "10.0 10.3 12.0 12.1+ptx",
}
_CMAKES_FALSE = ("0", "false", "ignore", "n", "no", "notfound", "off")


def from_torch(text: str) -> str:
    """To PyTorch, a number means binary code alone, unless it has `+PTX`."""
    words = [part for word in _words(text) for part in _TORCH_NAMES.get(word, word).split()]
    return ",".join(re.sub(r"^(\d+)\.(\d[af]?)$", r"sm_\1\2", word) for word in words)


def from_cmake(text: str) -> str:
    """CMake's numbers mean what bzconf's do, and its `native` has no PTX."""
    words = [word for word in _words(text) if word not in _CMAKES_FALSE]
    return ",".join("native-real" if word == "native" else word for word in words)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s;,\"']+", re.sub(r"\s*\+\s*", "+", text.lower()))


DIALECTS = {"TORCH_CUDA_ARCH_LIST": from_torch, "CUDAARCHS": from_cmake}
