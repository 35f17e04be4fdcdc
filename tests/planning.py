"""Runs bzconf's search in this process, for a machine that a test describes."""

import dataclasses
from pathlib import Path

from bzconf import features
from bzconf.answers.answers import Answer, Answers, Origin
from bzconf.commands import stages
from bzconf.engine.detector import Detector
from bzconf.machine.host import Host
from bzconf.toolchain import sources
from bzconf.toolchain.program import Program
from bzconf.toolchain.toolchain import Toolchain
from bzconf.workspace.modules import Modules
from bzconf.workspace.project.model import Project
from bzconf.workspace.rc.reader import RcFiles


def request_for(host=None, **stated):
    """A Request in an empty workspace, with these answers."""
    host, options = host or Host({"PATH": "/usr/bin:/bin"}), features.builtins().options
    answers = Answers(
        {option.key: option for option in options},
        {name: Answer(value, Origin.FLAG, f"--{name}") for name, value in stated.items()},
    )
    detector = Detector(host, None, {})
    request = stages.make_request(answers, detector, Path("/nowhere"), RcFiles(), Modules())
    return dataclasses.replace(request, project=Project(options))


def compiles(request, compiler, flags, assertions=""):
    """The verdict on a small source with these flags, and no others."""
    program = Program(sources.quiet("main.cc", assertions + sources.CXX), tuple(flags), link=False)
    return request.provers.prove(Toolchain(compiler), request.given, (), [program])[0]
