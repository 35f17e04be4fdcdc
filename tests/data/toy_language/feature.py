from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from bzconf.base.version import Version
from bzconf.engine.records import Contribution, Row
from bzconf.gpu import driver
from bzconf.gpu.language import Command, Device, Language, Survey, Target
from bzconf.libraries.dependency import Dependency


class Toolkit(NamedTuple):
    root: str
    version: Version


@dataclass(frozen=True)
class ToyTarget(Target):
    toolkit: Toolkit
    arch: str

    @property
    def archs_text(self):
        return self.arch

    def devices(self, machine):
        return [Device(gpu, gpu, gpu == self.arch, True) for gpu in machine.hardware["toy"].devices]

    def commands(self, selection, compiler):
        gcc = f"PATH=/usr/bin {self.toolkit.root}/bin/gcc -fPIC -x c++ -DTOY_ARCH={self.arch}"
        script = f'#!/bin/sh\nshift 3\n{gcc} "$@"\n'
        yield Command(selection.compiler, compiler, None, script, ["clang++"], ())

    def runtime(self, selection):
        return Dependency("Toy", linkopts=("-lm",))

    def describe(self, request, commands, libraries):
        return Contribution(summary=[Row("Toy", [self.arch])], json={"toy": {"arch": self.arch}})


class Toy(Language):
    name = "toy"
    title = toolkit_title = "Toy"
    maker = "Example"
    test_tag = "requires-gpu-toy"
    compilers: ClassVar = {"toycc": "toy"}
    source_name = "main.cu"
    source = "int main() { return TOY_ARCH; }\n"

    def toolkits(self, host):
        return [self.toolkit_at(host, "/usr")]

    def toolkit_at(self, host, path):
        return Toolkit(path, Version((1, 0)))

    def target(self, toolkit, request):
        found = request.facts.machine.hardware["toy"].devices
        return ToyTarget(toolkit, request.answers.text("toy-archs") or next(iter(found), "1"))

    def survey(self, host, machine):
        return Survey({"toy_gpus": machine.hardware["toy"].devices})


LANGUAGE = Toy()
FEATURE = driver.feature(LANGUAGE)
