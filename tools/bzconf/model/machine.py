"""A machine that binaries must run on: this one, or one described by a file."""

from dataclasses import dataclass
from typing import NamedTuple

from bzconf.model.cpu import Cpu
from bzconf.model.cuda_arch import CudaArch
from bzconf.model.version import Version


class Gpu(NamedTuple):
    name: str
    arch: CudaArch


class Gpus(NamedTuple):
    """The visible GPUs. `cuda` is the newest CUDA that the driver runs; `problem` is a warning."""

    devices: tuple[Gpu, ...] = ()
    driver: str | None = None
    cuda: Version | None = None
    problem: str | None = None


@dataclass(frozen=True)
class Machine:
    """`glibcxx` and `cxxabi` are libstdc++'s newest symbol versions. None means unknown."""

    name: str
    os: str
    cpu: Cpu
    gpus: Gpus
    glibc: Version | None = None
    glibcxx: Version | None = None
    cxxabi: Version | None = None
