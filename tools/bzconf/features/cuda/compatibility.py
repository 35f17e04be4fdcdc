"""Whether CUDA code runs on a machine's GPUs. Both `configure` and `audit` judge by this."""

import enum

from bzconf.base.version import Version
from bzconf.features.cuda.arch import Archs, CudaArch


class Fit(enum.Enum):
    BINARY = enum.auto()
    PTX = enum.auto()  # The driver compiles it when the program starts.
    PTX_TOO_NEW = enum.auto()  # Only binary code may be newer than the driver's minor version.
    NO_CODE = enum.auto()


def driver_is_too_old(toolkit: Version | None, driver: Version | None) -> bool:
    """`driver` is the newest CUDA that the driver runs."""
    return bool(driver and toolkit and driver.major < toolkit.major)


def fit(archs: Archs, toolkit: Version | None, gpu: CudaArch, driver: Version | None) -> Fit:
    if any(arch.binary_runs_on(gpu) for arch in archs.sass):
        return Fit.BINARY
    if not archs.runs_on(gpu):
        return Fit.NO_CODE
    return Fit.PTX_TOO_NEW if driver and toolkit and driver < toolkit[: len(driver)] else Fit.PTX
