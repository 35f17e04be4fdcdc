"""What the GPU driver does for every language: on, off, optional, and refusals."""

import json
from typing import NamedTuple

import pytest

from gpus import kfd
from machines import nvidia_smi


class Case(NamedTuple):
    ws: object
    name: str
    title: str
    root: str
    arch: str  # Of the GPU that `plug_in` adds.
    other_arch: str
    unknown_arch: str

    def plug_in(self):
        nvidia_smi(self.ws, "8.6") if self.name == "cuda" else kfd(self.ws, 90010)

    def install(self):
        if self.name == "cuda":
            self.ws.env["PATH"] += f":{self.root}/bin"
        else:
            (self.ws.bin / "hipcc").symlink_to("/usr/bin/hipcc")

    def run(self, *flags, code=0):
        """The JSON, and the messages on one line."""
        done = self.ws.bzconf(*flags, "--json", code=code)
        return json.loads(done.stdout), " ".join(done.stderr.split())


@pytest.fixture(params=["cuda", "hip"])
def gpu(request, ws, cuda_13):
    name = request.param
    ws.write({"bzconf.yaml": f"uses: [{name}]\n"})
    ws.offer(name, f"no{name}")
    ws.env["BZCONF_CC"] = "gcc"
    if name == "cuda":
        return Case(ws, name, "CUDA", str(cuda_13), "8.6", "9.0", "5.0")
    return Case(ws, name, "HIP", "/usr", "gfx90a", "gfx1030", "gfx942")


def test_it_is_optional_with_a_toolkit_on_with_a_gpu_too_and_off_when_told(gpu):
    name = gpu.name
    plan, said = gpu.run()
    assert plan[name] is None and plan["configs"] == [f"no{name}"] and "warning" not in said
    gpu.install()
    plan, said = gpu.run()
    assert plan[name] is None and name in plan["configs"] and "warning" not in said
    gpu.plug_in()
    plan, said = gpu.run()
    assert plan[name]["path"] == gpu.root and name in plan["settings"] and "from off to on" in said
    plan, said = gpu.run(f"--no-{name}")
    assert plan[name] is None and name not in plan["configs"] and "warning" not in said


def test_a_value_turns_it_on_and_a_gpu_without_code_is_warned_of(gpu):
    gpu.plug_in()
    plan, said = gpu.run(f"--{gpu.name}-path", gpu.root, f"--{gpu.name}-archs", gpu.other_arch)
    assert plan[gpu.name] and f"cannot run code built for {gpu.other_arch}" in said
    assert (
        f"{gpu.name}-archs (from the saved answers) is not used" in gpu.run(f"--no-{gpu.name}")[1]
    )


def test_what_is_asked_for_and_cannot_be_had_is_refused(gpu):
    name, root = gpu.name, f"--{gpu.name}-path={gpu.root}"
    for flags, words in (
        ([f"--{name}"], "was found"),
        ([f"--{name}-path={gpu.ws.home}"], str(gpu.ws.home)),
        ([root, f"--{name}-archs={gpu.unknown_arch}"], gpu.unknown_arch),
        ([f"--{name}-archs=native", root], "`native` means"),
    ):
        error = gpu.run(*flags, code=1)[0]["error"]
        assert words in error["cause"] and error["fix"]
    gpu.ws.append("bzconf.yaml", f"requires: {{{name}: 99}}\n")
    assert f"requires {gpu.title} >=99" in gpu.run(root, code=1)[0]["error"]["cause"]
    assert not (gpu.ws.root / ".bzconf/bazelrc").exists()


def test_a_missing_dependency_turns_it_off_with_the_reason_unless_it_was_asked_for(gpu):
    gpu.install()
    gpu.plug_in()
    entry = f"absent: {{header: absent.h, when: {gpu.name}}}"
    gpu.ws.append("bzconf.yaml", f"dependencies: {{{entry}}}\n")
    plan, said = gpu.run()
    reason = said.partition(f"GPU, but {gpu.title} is off: ")[2]
    assert plan[gpu.name] is None and "absent" in reason and "is off" not in reason
    assert "absent" in gpu.run(f"--{gpu.name}", code=1)[1]
