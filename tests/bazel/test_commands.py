"""The direct proof's commands are those that Bazel runs, and its rc files those that Bazel reads."""

import json
import os
import random
import re

import pytest

from bzconf import features
from bzconf.answers.resolve import Inputs
from bzconf.base import rc_syntax
from bzconf.base.version import Version
from bzconf.commands import stages
from bzconf.engine.detector import Detector
from bzconf.machine.host import Host
from bzconf.toolchain.toolchain import Action, Kind
from bzconf.workspace import bazel_version
from bzconf.workspace.project import loader
from bzconf.workspace.rc import effective, reader
from sampling import beyond_ci

FILES = {
    "BUILD": 'load("@rules_cc//cc:defs.bzl", "cc_binary")\n'
    'cc_binary(name = "main", srcs = ["main.cc", "part.c"])\n'
    'genrule(name = "tool", outs = ["o"], tools = [":main"], cmd = "")\n',
    "main.cc": "",
    "part.c": "",
}
BUSY_RC = """
common --copt=-DCOMMON --repo_env=BAZEL_LINKOPTS=-static-libgcc:-Wl,-O1
build --cxxopt -DCXX --conlyopt=-DC --linkopt=-lz --config=more --enable_platform_specific_config
build:more --copt=-DMORE --host_copt=-DHOST --host_cxxopt=-DHOST_CXX --host_linkopt=-ldl
build:linux --copt=-DLINUX --force_pic --strip=never
build --action_env=BAZEL_CXXOPTS=-std=c++17:-DVARIABLE --repo_env=BAZEL_CONLYOPTS=-DCONLY
build --repo_env=BAZEL_LINKLIBS=-lstdc++ --repo_env=CPLUS_INCLUDE_PATH=/usr/include/netinet
"""
# What names Bazel's own files, which a scratch folder has no use for.
OF_FILES = re.compile(
    r" -MD -MF \S+| -frandom-seed=\S+| -iquote \S+| -DBAZEL_CURRENT_REPOSITORY=\S+| @\S+\.params"
)


def comparable(argv):
    words = OF_FILES.sub("", " ".join(argv)).split()
    words = ["FILE" if re.search(r"bazel-out/|\.cc?$", word) else word for word in words]
    if "-c" in words:  # Bazel 9 names the source and the object ahead of the last flags.
        words = [word for word in words if word not in ("-c", "-o", "FILE")]
    linkers = [index for index, word in enumerate(words) if word.startswith("-fuse-ld=")]
    kept = [word for index, word in enumerate(words) if index not in linkers[:-1]]  # The last wins.
    return [os.path.realpath(kept[0]), *kept[1:]]


def in_bazel(ws, *flags):
    """The last command of each kind, for the program and for the tool."""
    query = 'mnemonic("CppCompile|CppLink", deps(//:tool) + //:main)'
    graph = json.loads(
        ws.bazel("aquery", "--output=jsonproto", "--include_param_files", query, *flags).stdout
    )
    tools = {c["id"] for c in graph["configuration"] if c.get("isTool")}
    found = {}
    for action in graph["actions"]:
        argv = action["arguments"]
        kind = Kind.CXX if "main.cc" in argv else Kind.C if "part.c" in argv else Kind.LINK
        if "/main" in " ".join(argv):
            found.setdefault((kind, action["configurationId"] in tools), []).append(
                comparable(argv)
            )
    return found


@pytest.mark.parametrize("rc", [beyond_ci(""), BUSY_RC], ids=["plain", "busy"])
@pytest.mark.parametrize(
    ("flavour", "cc"),
    [("6", "clang-19"), ("7", "gcc"), beyond_ci("6", "gcc"), beyond_ci("7", "clang-19")],
)
def test_the_direct_command_is_bazels(with_bazel, flavour, cc, rc):
    ws = with_bazel(flavour)
    ws.write(FILES)
    ws.append(".bazelrc", rc)
    assert ws.plan("--no-cuda", "--cc", cc, "--cxxopt=-DOURS")["proof"] == "direct"
    host = Host(ws.env)
    plan = stages.run(
        Inputs(ws.root, ws.env),
        loader.load(ws.root, features.builtins()),
        Detector(host, ws.root, features.hardware()),
        None,
    ).plan
    for mode in ("fastbuild", "opt", "dbg"):
        actual = in_bazel(ws, "-c", mode)
        assert len(actual) == 6
        for (kind, for_tools), commands in actual.items():
            flags = plan.flags.plus(["-c", mode]).build_flags(for_tools=for_tools)
            inputs = ("bazel-out/a.o", "bazel-out/b.o") if kind == Kind.LINK else ("a.c",)
            ours = plan.selection.toolchain.command(Action(kind, inputs, "bazel-out/out"), flags)
            # An optimised build may also compile each file as position-independent code.
            assert comparable(ours) == min(commands, key=len), (mode, kind, for_tools)


def random_rc(dice, number, configs, imports):
    """Lines whose every --copt is unique. A config names only those after it, so none loops."""
    lines = []
    for _ in range(dice.randint(1, 7)):
        config = dice.choice([None, None, *configs])
        later = configs[configs.index(config) + 1 :] if config else configs
        words = [
            dice.choice(["build", "build", "common", "test"]) + (f":{config}" if config else "")
        ]
        for _ in range(dice.randint(1, 3)):
            value = f"-D{next(number)}" + dice.choice(["", " x", '"q"', "\\", "#", "'"])
            spellings = [
                rc_syntax.quote(f"--copt={value}"),
                f"--copt {rc_syntax.quote(value)}",
                f"\\\n  --copt='-D{next(number)}'\"a b\"",
                f"--copt=-D{next(number)}\\ b",
            ]
            spellings += [f"--config={dice.choice(later)}"] if later and later[0] != "linux" else []
            spellings += (
                []
                if config
                else [f"--{dice.choice(['', '', 'no'])}enable_platform_specific_config"]
            )
            words.append(dice.choice(spellings))
        lines.append(
            dice.choice([" ", "\t", "  "]).join(words) + dice.choice(["", " # --copt=-DNO", "#x"])
        )
    for name in imports:
        form = dice.choice(["import %workspace%/{}", "try-import %workspace%/{}", "import {}"])
        lines.insert(dice.randint(0, len(lines)), form.format(name))
    lines.insert(dice.randint(0, len(lines)), "try-import %workspace%/absent.rc")
    return dice.choice(["\n", "\r\n", "\n\n"]).join(lines) + "\n"


@pytest.mark.parametrize("flavour", ["6", "7", "9"])
def test_the_reader_agrees_with_bazel_on_random_rc_files(with_bazel, flavour):
    ws, dice, number = with_bazel(flavour), random.Random(flavour), iter(range(10**6))
    home, start = ws.read("../home/.bazelrc"), ws.read(".bazelrc") if flavour == "6" else ""
    configs, host = ["linux", "a", "b"], Host(ws.env, root=ws.home)
    defined = "".join(f"build:{name} --logging=3\n" for name in configs)
    for _ in range(15):
        ws.write(
            {
                ".bazelrc": start + defined + random_rc(dice, number, configs, ["one.rc"]),
                "one.rc": random_rc(dice, number, configs, ["two.rc"]),
                "two.rc": random_rc(dice, number, configs, []),
                "../home/.bazelrc": home + random_rc(dice, number, configs, []),
            }
        )
        events = ws.folder / "events.json"
        said = ws.bazel(
            "build", "--nobuild", "--announce_rc", f"--build_event_json_file={events}"
        ).stderr
        rc = reader.read(ws.root, host, bazel_version.Bazel(), ())
        applied = effective.expand(effective.flags_in(rc.all_lines), "build", "linux")
        ours = [flag.value for flag in applied if flag.name == "copt"]
        assert set(re.findall(r"-D\d+", said)) == set(re.findall(r"-D\d+", " ".join(ours)))
        (parsed,) = (
            e["optionsParsed"] for e in map(json.loads, events.open()) if "optionsParsed" in e
        )
        assert [
            w.removeprefix("--copt=") for w in parsed["cmdLine"] if w.startswith("--copt=")
        ] == ours


def test_bazel_9_reads_conditional_imports_and_bazelrc_as_we_do(with_bazel):
    ws = with_bazel("9")
    conditions = [
        ">=9.0.0",
        "<9.0.0",
        "==9.0.0",
        "!=9.0.0",
        ">8.7.0",
        "<=8.99.0",
        "~9",
        "~9.0",
        "~9.1",
        "~8.0.0",
    ]
    ws.write({f"{n}.rc": f"build --copt=-D{n}\n" for n in range(len(conditions) + 2)})
    ws.write(
        {
            ".bazelrc": "".join(
                f"try-import-if-bazel-version {c} %workspace%/{n}.rc\n"
                for n, c in enumerate(conditions)
            )
        }
    )
    ws.env["BAZELRC"] = f"{ws.root}/10.rc,{ws.root}/11.rc"
    said = ws.bazel("build", "--nobuild", "--announce_rc").stderr
    host = Host(ws.env, root=ws.home)
    rc = reader.read(ws.root, host, bazel_version.detect(host, ws.root), ())
    ours = [flag.value for flag in effective.flags_in(rc.all_lines) if flag.name == "copt"]
    # This Bazel calls itself `9.0.0- (@non-git)`, and holds no condition to be true of that.
    assert ours == re.findall(r"-D\d+", said) == ["-D10", "-D11"]
    rc = reader.read(ws.root, host, bazel_version.Bazel("bazel", Version.find("9.0.0")), ())
    ours = [flag.value for flag in effective.flags_in(rc.all_lines) if flag.name == "copt"]
    assert ours == ["-D0", "-D2", "-D4", "-D6", "-D7", "-D10", "-D11"]
