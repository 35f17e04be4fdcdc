"""CPU families and target triples, such as `aarch64-linux-gnu`."""

from typing import NamedTuple

FAMILY_NAMES = {
    "x86_64": "x86_64",
    "x86-64": "x86_64",
    "amd64": "x86_64",
    "x64": "x86_64",
    "aarch64": "aarch64",
    "arm64": "aarch64",
    "ppc64le": "ppc64le",
    "powerpc64le": "ppc64le",
    "riscv64": "riscv64",
    "s390x": "s390x",
}
_BIG_ENDIAN = ("m68k", "mips", "powerpc", "s390x", "sparc")
_PLATFORMS = {"macos": "apple-darwin", "windows": "pc-windows-msvc"}


def family_of(machine: str) -> str:
    """The family of a `uname -m` word or a target triple."""
    word = machine.lower().split("-")[0]
    return FAMILY_NAMES.get(word, "arm" if word.startswith("arm") else word)


class Triple(NamedTuple):
    """What a compiler builds for, in the compiler's own spelling."""

    text: str

    @classmethod
    def of(cls, family: str, system: str = "linux") -> "Triple":
        """The triple in LLVM's spelling."""
        machine = family.replace("ppc", "powerpc")
        if (family, system) == ("aarch64", "macos"):
            machine = "arm64"
        return cls(f"{machine}-{_PLATFORMS.get(system, 'unknown-linux-gnu')}")

    @property
    def family(self) -> str:
        return family_of(self.text)

    @property
    def os(self) -> str:
        if "windows" in self.text or "mingw" in self.text:
            return "windows"
        if "apple" in self.text:
            return "macos"
        return "linux" if "linux" in self.text else "none"

    @property
    def settings(self) -> list[str]:
        """Those of the package that its system and its byte order make match."""
        cpu = self.text.partition("-")[0]
        is_big = cpu.endswith(("_be", "eb")) or cpu.rstrip("32649") in _BIG_ENDIAN
        return ["freebsd" if "freebsd" in self.text else self.os, *["big_endian"] * is_big]

    @property
    def multiarch(self) -> str:
        """The form with no vendor, after which Debian names library folders and cross tools."""
        return self.text.replace("-unknown-", "-").replace("-pc-", "-")

    def __str__(self) -> str:
        return self.text
