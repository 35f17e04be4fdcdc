"""Hardware that is not here: CPU descriptions and GPU drivers."""

import json
import subprocess

_CORE2 = "fpu cx8 cmov mmx fxsr sse sse2 lm pni ssse3 cx16 lahf_lm"
_NEHALEM = f"{_CORE2} sse4_1 sse4_2 popcnt"
_IVY_BRIDGE = f"{_NEHALEM} pclmulqdq aes xsave avx f16c rdrand fsgsbase xsaveopt"
_HASWELL = f"{_IVY_BRIDGE} fma movbe abm bmi1 avx2 bmi2"
X86 = {
    "core2": _CORE2,
    "pentium": f"{_NEHALEM} pclmulqdq aes xsave movbe rdrand abm rdseed",
    "ivybridge": _IVY_BRIDGE,
    "haswell": _HASWELL,
    "masked": _HASWELL.replace(" avx2", "") + " avx512f avx512cd avx512bw avx512dq avx512vl",
    "skylake": f"{_HASWELL} adx rdseed avx512f avx512cd avx512bw avx512dq avx512vl",
}
_A72 = "fp asimd evtstrm aes pmull sha1 sha2 crc32 cpuid"
_N1 = f"{_A72} atomics fphp asimdhp asimdrdm lrcpc dcpop asimddp"
_V8_4 = f"{_N1} jscvt fcma asimdfhm dit uscat ilrcpc flagm dcpodp"
ARM = {
    "a72": _A72,
    "v1": f"{_A72} atomics asimdhp asimdrdm dcpop asimddp sve i8mm bf16",
    "n1": _N1,
    "a64fx": "fp asimd sha1 sha2 crc32 atomics fphp asimdhp asimdrdm fcma dcpop sve",
    "graviton3": f"{_V8_4} sve i8mm bf16",
    "graviton4": f"{_V8_4} sb flagm2 frint sve sve2 i8mm bf16",
    "sve2-alone": f"{_V8_4} sb flagm2 frint sve2 i8mm bf16",
}
_ARM_PARTS = {"n1": "0xd0c", "graviton3": "0xd40", "graviton4": "0xd4f"}
RISCV = {
    "rv64gc": "rv64imafdc",
    "rv64gcv": "rv64imafdcv_zicsr_zifencei_zba_zbb_zbs_zve64d_sstc",
    "draft-v": "rv64imafdcvsu",
    "no-floats": "rv64imac",
}


def _core(name):
    if name in RISCV:
        return f"isa\t\t: {RISCV[name]}\n"
    if name in ARM:
        part = _ARM_PARTS.get(name, "0xfff")
        return f"Features\t: {ARM[name]}\nCPU implementer\t: 0x41\nCPU part\t: {part}\n"
    return f"flags\t\t: {X86[name]}\n"


def cpuinfo(*cores):
    """A /proc/cpuinfo with one processor for each name."""
    return "".join(
        f"processor\t: {index}\nmodel name\t: Test {name}\n{_core(name)}\n"
        for index, name in enumerate(cores)
    )


def describe(ws, name, gpus=None, **runtime):
    """A `--machine` file: a cpuinfo, or a snapshot if there are GPUs or library versions."""
    path = ws.folder / name
    if gpus is None and not runtime:
        path.write_text(cpuinfo(name))
        return path
    snapshot = {
        "version": 1,
        "os": "linux",
        "cpu": {"family": "x86_64", "flags": X86[name].split()},
        "gpus": [{"name": f"GPU {gpu}", "capability": gpu} for gpu in gpus or ()],
        "driver": {"version": "580.65", "cuda": runtime.pop("driver_cuda", "13.0")},
        "runtime": runtime,
    }
    path.write_text(json.dumps(snapshot))
    return path


def nvidia_smi(ws, *capabilities, driver="580.65.06", cuda="13.0"):
    rows = "".join(f"Test GPU, {c}, {driver}, GPU-{n}abc\\n" for n, c in enumerate(capabilities))
    banner = f"| NVIDIA-SMI {driver}   Driver Version: {driver}   CUDA Version: {cuda} |"
    ws.script("nvidia-smi", f"if [ $# = 0 ]; then echo '{banner}'; else printf '{rows}'; fi")


_NVML = """
#include <stdio.h>
#include <unistd.h>
static const int capabilities[] = {CAPABILITIES};
int nvmlInitWithFlags(unsigned flags) { sleep(SLEEP); return STATUS; }
const char* nvmlErrorString(int status) { return "Driver/library version mismatch (test)"; }
int nvmlDeviceGetCount_v2(unsigned* count) { *count = sizeof capabilities / sizeof(int); return 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned i, const int** gpu) { *gpu = capabilities + i; return 0; }
int nvmlDeviceGetCudaComputeCapability(const int* gpu, int* major, int* minor) {
  *major = *gpu / 10; *minor = *gpu % 10; return *gpu ? 0 : 15;
}
int nvmlDeviceGetName(const int* gpu, char* s, unsigned n) { snprintf(s, n, "Card %d", *gpu); return 0; }
int nvmlDeviceGetUUID(const int* gpu, char* s, unsigned n) {
  snprintf(s, n, *gpu < 0 ? "MIG-%dcd" : "GPU-%dab", *gpu < 0 ? -*gpu : *gpu); return 0;
}
int nvmlDeviceGetMaxMigDeviceCount(const int* gpu, unsigned* count) { *count = *gpu == 90; return 0; }
int nvmlDeviceGetMigDeviceHandleByIndex(const int* gpu, unsigned i, const int** part) {
  static const int instance = -90; *part = &instance; return 0;
}
int nvmlSystemGetDriverVersion(char* s, unsigned n) { snprintf(s, n, "570.86.10"); return 0; }
int nvmlSystemGetCudaDriverVersion(int* version) { *version = 12080; return 0; }
"""


def nvml(folder, *capabilities, status=0, sleep=0):
    """Compile an NVML into `folder`. A capability of 0 is a GPU that has fallen off the bus."""
    folder.mkdir(parents=True, exist_ok=True)
    listed = ",".join(map(str, capabilities))
    defines = [f"-DCAPABILITIES={listed}", f"-DSTATUS={status}", f"-DSLEEP={sleep}"]
    command = ["gcc", "-shared", "-fPIC", "-xc", "-", *defines, "-o", folder / "libnvidia-ml.so.1"]
    subprocess.run(command, input=_NVML, text=True, check=True)
    return str(folder)
