from typing import NamedTuple


class Gpus(NamedTuple):
    devices: tuple[str, ...] = ()
    problem: str | None = None


def detect(host):
    return Gpus(tuple(host.env.get("TOY_GPUS", "").split()))


def from_snapshot(data):
    return Gpus(tuple(data.get("toy_gpus", ())))
