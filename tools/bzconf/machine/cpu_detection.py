"""The CPU, from `/proc/cpuinfo`, `lscpu` or macOS's `sysctl -a`."""

import platform
import re

from bzconf.base import process
from bzconf.base.textfile import read_system_file
from bzconf.base.triple import family_of
from bzconf.machine.cpu import Cpu, linux_names
from bzconf.machine.host import Host

_APPLE_FEATURES = {
    "hw.optional.neon": "asimd",
    "hw.optional.armv8_crc32": "crc32",
    "hw.optional.arm.feat_lse": "atomics",
    "hw.optional.arm.feat_rdm": "asimdrdm",
    "hw.optional.arm.feat_dpb": "dcpop",
    "hw.optional.arm.feat_jscvt": "jscvt",
    "hw.optional.arm.feat_fcma": "fcma",
    "hw.optional.arm.feat_lrcpc": "lrcpc",
    "hw.optional.arm.feat_lrcpc2": "ilrcpc",
    "hw.optional.arm.feat_flagm": "flagm",
    "hw.optional.arm.feat_flagm2": "flagm2",
    "hw.optional.arm.feat_frintts": "frint",
    "hw.optional.arm.feat_dpb2": "dcpodp",
    "hw.optional.arm.feat_sb": "sb",
    "hw.optional.arm.feat_aes": "aes",
    "hw.optional.arm.feat_sha256": "sha2",
    "hw.optional.arm.feat_fp16": "asimdhp",
    "hw.optional.arm.feat_dotprod": "asimddp",
    "hw.optional.arm.feat_bf16": "bf16",
    "hw.optional.arm.feat_i8mm": "i8mm",
}


def detect(host: Host) -> Cpu:
    family = family_of(platform.machine())
    if host.os == "windows":
        import archspec.cpu.detect

        found = archspec.cpu.detect.detected_info()
        return Cpu(family, platform.processor(), linux_names(found.features))
    if host.os == "macos":
        text = process.run([str(host.root / "usr/sbin/sysctl"), "hw", "machdep.cpu"]).stdout
    else:
        text = read_system_file(host.root / "proc/cpuinfo")
    return parse(text) or Cpu(family, family, frozenset())


def power_features(generation: int) -> frozenset[str]:
    """POWER CPUs list no features; each runs the code of the generations before it."""
    return frozenset(f"power{number}" for number in range(8, generation + 1))


def parse(text: str) -> Cpu | None:
    """The CPU that `text` describes, or None if it describes none."""
    fields = _fields(text)

    def first(*keys: str) -> str:
        return next((fields[key][0] for key in keys if key in fields), "")

    def shared(key: str) -> str:
        values = set(fields.get(key, []))
        return values.pop() if len(values) == 1 else ""

    model = first("model name", "machdep.cpu.brand_string")
    vendor = first("vendor_id", "vendor id", "machdep.cpu.vendor") or shared("cpu implementer")
    if first("hw.optional.arm64") == "1":
        present = (name for key, name in _APPLE_FEATURES.items() if first(key) == "1")
        return Cpu("aarch64", model, frozenset(present))
    if "machdep.cpu.features" in fields:
        kinds = ("features", "leaf7_features", "extfeatures")
        words = " ".join(first(f"machdep.cpu.{kind}") for kind in kinds).lower().split()
        return Cpu("x86_64", model, linux_names(set(words)), vendor)
    if power := re.match(r"POWER([0-9]{1,2})", first("cpu", "model name"), re.IGNORECASE):
        return Cpu("ppc64le", power[0], power_features(int(power[1])))
    if first("isa").lower().startswith("rv64"):
        harts = [_riscv_features(isa.lower()) for isa in fields["isa"]]
        return Cpu("riscv64", model or first("uarch") or "riscv64", frozenset.intersection(*harts))
    cores = [set(line.lower().split()) for line in fields.get("flags", fields.get("features", []))]
    common = linux_names(set.intersection(*cores)) if cores else frozenset()
    for marks, family in (({"sse2", "sse4_2", "avx"}, "x86_64"), ({"asimd"}, "aarch64")):
        if marks & common:
            return Cpu(family, model or family, common, vendor, shared("cpu part"))
    return None


def _riscv_features(isa: str) -> frozenset[str]:
    """The extensions in a string such as `rv64imafdcv_zicsr_zba`, which may hold versions."""
    unversioned = re.sub(r"[0-9]+p[0-9]+", "", isa.replace(" ", "").removeprefix("rv64"))
    first, *named = unversioned.split("_")
    letters = re.split("[sxz]", first)[0].replace("g", "imafd")
    # Linux has run vector code since 6.5, and lists Zicsr since then. A vendor's older kernel
    # says `v` of the draft 0.7.1, whose instructions are other ones.
    if "zicsr" not in named:
        named = [name for name in named if name != "v"]
        letters = letters.replace("v", "")
    return frozenset({*letters, *named} - {""})


def _fields(text: str) -> dict[str, list[str]]:
    """Every value of each key. A line with no colon continues one that a terminal wrapped."""
    fields: dict[str, list[list[str]]] = {}
    words: list[str] = []
    for line in text.splitlines():
        key, colon, value = line.partition(":")
        if not line.strip():
            words = []
        elif colon:
            words = value.split()
            fields.setdefault(" ".join(key.lower().split()), []).append(words)
        else:
            words += line.split()
    return {key: [" ".join(words) for words in values] for key, values in fields.items()}
