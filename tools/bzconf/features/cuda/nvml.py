"""Prints what NVML says, as JSON. It runs as a process of its own, since a driver can hang."""

import json
import sys
from collections.abc import Callable
from typing import Any


def query() -> dict[str, Any] | None:
    """The driver's answers, or None if its library cannot be loaded."""
    import pynvml

    def optional(function: Callable[..., Any], *arguments: object) -> Any:
        try:
            return function(*arguments)
        except pynvml.NVMLError:
            return None

    def words(error: Any) -> str:
        return str(optional(pynvml.nvmlErrorString, error.value) or error)

    try:
        pynvml.nvmlInit()
        count = pynvml.nvmlDeviceGetCount()
    except (pynvml.NVMLError_LibraryNotFound, pynvml.NVMLError_FunctionNotFound):
        return None
    except pynvml.NVMLError as error:
        return {"error": words(error)}
    devices: list[dict[str, Any]] = []
    for index in range(count):
        try:
            handle = pynvml.nvmlDeviceGetHandleByIndex(index)
            major, minor = pynvml.nvmlDeviceGetCudaComputeCapability(handle)
        except pynvml.NVMLError as error:
            devices.append({"capability": words(error)})
            continue
        name = optional(pynvml.nvmlDeviceGetName, handle)
        uuid = optional(pynvml.nvmlDeviceGetUUID, handle)
        slots = range(optional(pynvml.nvmlDeviceGetMaxMigDeviceCount, handle) or 0)
        parts = (optional(pynvml.nvmlDeviceGetMigDeviceHandleByIndex, handle, n) for n in slots)
        instances = [optional(pynvml.nvmlDeviceGetUUID, part) or "" for part in parts if part]
        devices.append(
            {"capability": f"{major}.{minor}", "name": name, "uuid": uuid, "instances": instances}
        )
    return {
        "devices": devices,
        "driver": optional(pynvml.nvmlSystemGetDriverVersion),
        "cuda": optional(pynvml.nvmlSystemGetCudaDriverVersion)
        or optional(pynvml.nvmlSystemGetCudaDriverVersion_v2),
    }


if __name__ == "__main__":
    sys.path[:] = sys.argv[1:]
    print("\n" + json.dumps(query()))
