"""The Bazel proof: Bazel itself builds small targets, with whatever toolchain it resolves."""

import dataclasses
import json
import os
import re
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bzconf.base import process
from bzconf.base.errors import Impossible
from bzconf.base.paths import LOCAL, PROOF_PREFIX
from bzconf.base.process import Completed
from bzconf.base.render import render, static
from bzconf.base.textfile import read_system_file
from bzconf.bazel.scratch import Run, ScratchBazel, check_fetches
from bzconf.machine.host import Host
from bzconf.state.cache import digest
from bzconf.state.files import File, Files
from bzconf.state.machine_package import MachinePackage, files_of, linked
from bzconf.toolchain import identify, passed_flags, workspace_files
from bzconf.toolchain.compiler import Compiler, Unusable
from bzconf.toolchain.direct import failure, header_dirs, libraries_used
from bzconf.toolchain.flags import FlagsInForce
from bzconf.toolchain.program import (
    LOADER_VARIABLES,
    OUTSIDE_INCLUDE,
    Program,
    Verdict,
    check_for_shortage,
    keep,
    with_versions,
)
from bzconf.toolchain.toolchain import Toolchain
from bzconf.toolchain.variables import SHAPING_VARIABLES
from bzconf.workspace.modules import Modules
from bzconf.workspace.rc.flag_table import IMMATERIAL
from bzconf.workspace.settings import FLAGS, is_generated

_STAGES = {"CppArchive": "archive", "CppLink": "link", "DeviceLink": "link", "Genrule": "run"}
# A config that has only these is given to one target, so that one build proves many configs.
_FITS_A_TARGET = ("--copt=", "--linkopt=", f"--{FLAGS}:", "--strip=", "--test_env=")


class BazelProver:
    def __init__(self, host: Host, flags: FlagsInForce, workspace: Path, modules: Modules) -> None:
        # The variables that shape a toolchain are among the flags, where a proof can drop them.
        env = {name: value for name, value in host.env.items() if name not in SHAPING_VARIABLES}
        env |= {name: host.env[name] for name in _inherited(flags) if name in host.env}
        self.bazel = ScratchBazel(flags.bazel, workspace, env)
        self._host = host
        self._workspace = workspace
        self._modules = modules

    def resolve(self, flags: FlagsInForce) -> Compiler | None:
        """The compiler of a registered toolchain, or None if Bazel uses its automatic one."""
        key = ("resolve", self.key(flags))
        said = self._host.cache.get(key)
        if not said:
            said = self._describe(flags)
            said["files"] = [*self.inputs(flags), *said.pop("sources")]
            found = self._compiler(said)
            tools = found.files if isinstance(found, Compiler) else ()
            self._host.cache.put(key, said, [*said["files"], *tools])
        if said["automatic"]:
            return None
        found = self._compiler(said)
        if isinstance(found, Unusable):
            raise Impossible(
                f"the toolchain that Bazel resolves has the compiler {found.path}, "
                f"which {found.reason}.",
                "repair that toolchain, or register another.",
            )
        files = (*found.files, *said["files"])
        return dataclasses.replace(found, registered=True, files=files, name_in_bazel=said["name"])

    def _compiler(self, said: dict[str, Any]) -> Compiler | Unusable:
        answer = Completed(0 if "bzconf_" in said["out"] else 1, said["out"], said["err"])
        return identify.from_answer(self._host, said["compiler"], tuple(said["flags"]), answer)

    def _describe(self, flags: FlagsInForce) -> dict[str, Any]:
        folder = _new_folder()
        files = self._support(folder, ()) | {
            f"{folder}/identify.h": File(Path(identify.QUESTION).read_bytes()),
            f"{folder}/BUILD": File.of(render("toolchain/templates/describe.BUILD")),
            f"{folder}/describe.bzl": File.of(
                render(
                    "toolchain/templates/describe.bzl",
                    question_flags=identify.QUESTION_FLAGS,
                    **self._modules.repos,
                )
            ),
        }
        run = self._build(flags, files, [f"//{folder}:proof"])
        outputs = run.events.outputs
        if not run.result.ok or "compiler.json" not in outputs:
            raise _no_toolchain(run, flags)
        said: dict[str, Any] = json.loads(outputs["compiler.json"].read_bytes())
        said |= {kind: read_system_file(outputs[f"compiler.{kind}"]) for kind in ("out", "err")}
        # A path from the execution root, where repositories come and go with each build.
        output_base = str(outputs["compiler.json"]).partition("/execroot/")[0]

        def located(path: str) -> str:
            return os.path.join(
                output_base if path.startswith("external/") else self._workspace, path
            )

        said["compiler"] = located(said["compiler"])
        # The files of a local repository can be edited. What Bazel has fetched stays as it is.
        sources = [os.path.realpath(located(path)) for path in said["sources"]]
        said["sources"] = [path for path in sources if not path.startswith(output_base)]
        return said

    def prove(
        self,
        toolchain: Toolchain,
        flags: FlagsInForce,
        packages: Sequence[MachinePackage],
        programs: Sequence[Program],
    ) -> list[Verdict]:
        cache, base_key = self._host.cache, self.key(flags)
        keys = [("bazel proof", base_key, toolchain.compiler.digest, one) for one in programs]
        verdicts = {i: Verdict(*known) for i, key in enumerate(keys) if (known := cache.get(key))}
        builds: dict[tuple[str, ...], list[int]] = {}
        for index, program in enumerate(programs):
            if index not in verdicts:
                builds.setdefault(() if _fits_a_target(program) else program.config, []).append(
                    index
                )
        for config, indexes in builds.items():
            found = self._prove_together(
                toolchain, flags.plus(config), packages, [programs[i] for i in indexes]
            )
            common = [*self.inputs(flags), *toolchain.compiler.files]
            given_linkopts = flags.build_flags().linkopts
            for index, (verdict, read) in zip(indexes, found, strict=True):
                verdicts[index] = verdict
                linkopts = [*programs[index].linkopts, *given_linkopts]
                paths = [*common, *programs[index].depends_on, *read]
                paths += libraries_used(linkopts, _library_dirs(toolchain))
                keep(cache, keys[index], verdict, paths, share=False)
        return [verdicts[index] for index in range(len(programs))]

    def _prove_together(
        self,
        toolchain: Toolchain,
        flags: FlagsInForce,
        packages: Sequence[MachinePackage],
        programs: list[Program],
    ) -> list[tuple[Verdict, list[str]]]:
        """Each verdict, with the files that a traced program read or sought."""
        folder = _new_folder()
        files = self._support(folder, packages)
        for index, program in enumerate(programs):
            files |= self._package(folder, f"{folder}/{index}", program)
        labels = [f"//{folder}/{index}:proof" for index in range(len(programs))]
        run = self._build(flags, files, labels)
        verdicts = [_verdict(run, label) for label in labels]
        if not run.result.ok and all(verdict.ok for verdict in verdicts):  # No target is at fault.
            verdicts = [_not_analysed(run)] * len(labels)
        for index, program in enumerate(programs):
            if program.lists_versions and verdicts[index].ok:
                outputs = Path(run.events.exec_root).glob(f"bazel-out/*/bin/{folder}/{index}")
                verdicts[index] = with_versions(verdicts[index], next(outputs) / "binary")
        searched = [str(self._workspace / f) for f in header_dirs(toolchain, flags.build_flags())]
        return [
            _traced(run, f"{folder}/{index}", program, verdict, searched)
            if program.is_traced
            else (verdict, [])
            for index, (program, verdict) in enumerate(zip(programs, verdicts, strict=True))
        ]

    def _support(self, folder: str, packages: Sequence[MachinePackage]) -> Files:
        repos = self._modules.repos
        files = {f"{folder}/BUILD": File()}
        for path in ("toolchain/package/rules/script.bzl", "emit/static/rules/toolchain.bzl"):
            files[f"{folder}/{os.path.basename(path)}"] = File.of(static(path, repos))
        for name, template in passed_flags.RULE.items():
            files[f"{folder}/{name}"] = File.of(render(template, **repos))
        return files | files_of(packages, repos)

    def _package(self, top: str, folder: str, program: Program) -> Files:
        program = program.placed_in(folder)
        config = program.config if _fits_a_target(program) else ()
        added = {
            f"{kind}s": tuple(f.partition("=")[2] for f in config if f.startswith(f"--{kind}="))
            for kind in ("copt", "linkopt")
        }
        passed, linkopts = passed_flags.of(program.passed_copts, program.linkopts)
        build = render(
            "toolchain/templates/proof.BUILD",
            program=program._replace(linkopts=linkopts),
            passed=list(passed),
            folder=top,
            loader_variables=LOADER_VARIABLES if program.is_traced else {},
            **added,
            **self._modules.repos,
        )
        files = {
            f"{folder}/{name}": File.of(text) for name, text in {**program.files, **passed}.items()
        }
        files[f"{folder}/script"] = File.of(program.script, 0o755)
        return files | linked(folder, program.links) | {f"{folder}/BUILD": File.of(build)}

    def _build(self, flags: FlagsInForce, files: Files, labels: list[str]) -> Run:
        run = self.bazel.run(flags.written, files, "build", "--build", *labels)
        check_for_shortage(run.result, "Bazel's output folder")
        check_fetches(run)
        return run

    def key(self, flags: FlagsInForce) -> str:
        """Stands for all that is not a file, and on which Bazel's answer depends."""
        material = [flag for flag in flags.applied if flag.name not in IMMATERIAL]
        words = [flag.words for flag in material if not is_generated(flag.name)]
        inherited = {name: self._host.variable(name) for name in _inherited(flags)}
        return digest(flags.bazel, words, flags.action_env(), inherited, length=32)

    def inputs(self, flags: FlagsInForce) -> list[str]:
        """The workspace's files on which Bazel's answer depends."""
        return workspace_files.behind(self._workspace, self._modules, flags)


def _new_folder() -> str:
    """A name that no build has had, so that none of Bazel's caches can stand in for a proof."""
    return f"{LOCAL}/{PROOF_PREFIX}{secrets.token_hex(4)}"


def _inherited(flags: FlagsInForce) -> list[str]:
    passing = flags.named("repo_env", "action_env", "host_action_env")
    return [flag.value for flag in passing if "=" not in flag.value]


def _fits_a_target(program: Program) -> bool:
    return all(flag.startswith(_FITS_A_TARGET) for flag in program.config)


def _library_dirs(toolchain: Toolchain) -> Sequence[str]:
    usual = ("/usr/lib", "/usr/lib64", f"/usr/lib/{toolchain.compiler.triple.multiarch}")
    return toolchain.binutils.library_dirs or usual


def _verdict(run: Run, label: str) -> Verdict:
    if any(built.endswith(label) for built in run.events.built):
        return Verdict(True)
    package = label.partition(":")[0]
    actions = [action for action in run.events.failed_actions if f"{package}:" in action.label]
    for action in actions:
        text = re.sub(rf"\S*{re.escape(package[2:])}/", "", action.output)
        return failure(_STAGES.get(action.mnemonic, "compile"), text)
    process.log(f"Bazel did not come to build {label}.")
    return _not_analysed(run)


def _not_analysed(run: Run) -> Verdict:
    said = run.result.stderr
    is_outside = OUTSIDE_INCLUDE in said
    return Verdict(False, "analyse", _first_error(run), said[-4000:], is_outside_include=is_outside)


def _traced(
    run: Run, package: str, program: Program, verdict: Verdict, searched: list[str]
) -> tuple[Verdict, list[str]]:
    """Bazel leaves the compiler's dependency files, and the loader's trace, among its outputs."""
    from bzconf.toolchain import reads  # Only a project with checks or dependencies needs it.

    root = Path(run.events.exec_root)
    outputs = list(root.glob(f"bazel-out/*/bin/{package}"))
    failed = [a.output for a in run.events.failed_actions if f"{package}:" in a.label]
    read = reads.of(
        [file for folder in outputs for file in folder.glob("_objs/library/*.d")],
        verdict,
        link_trace="",
        loader_trace="".join([*failed, *(read_system_file(f / "started") for f in outputs)]),
    )
    return read.added_to(verdict, program), read.to_watch(program, searched, str(root.parents[1]))


def _first_error(run: Run) -> str:
    error = next(iter(run.errors), run.result.complaint)
    error = re.sub(rf"\S*{re.escape(LOCAL)}/proof-\S*BUILD:\d+:\d+: ", "", error)
    return re.sub(rf"//{re.escape(LOCAL)}/proof-[^:]*", "", error)[:300]


def _no_toolchain(run: Run, flags: FlagsInForce) -> Impossible:
    suspects = [flag.cited for flag in workspace_files.toolchain_flags(flags)]
    if not (suspects or run.events.failed_actions or "No matching toolchains" in run.result.stderr):
        return Impossible(
            "Bazel cannot build C++ in this workspace.",
            "correct what Bazel reports.",
            details=[_first_error(run), *run.errors[1:3]],
        )
    return Impossible(
        "Bazel finds no C++ toolchain that works"
        + (f", under {' and '.join(suspects[:3])}." if suspects else "."),
        "register a toolchain for this platform, or remove what hides Bazel's own.",
        details=[_first_error(run)],
    )
