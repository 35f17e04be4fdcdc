"""Small modules that use bzconf, and the ways in which a workspace can depend on them."""

import base64
import hashlib
import json
import shutil

from bzconf import features
from bzconf.emit import package
from bzconf.workspace import modules
from bzconf.workspace.project import loader
from devenv.workspace import CHECKOUT

USUAL = 'bazel_dep(name = "platforms", version = "1.0.0")\nbazel_dep(name = "rules_cc", version = "0.2.14")\n'
RULES = 'load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")\n'


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def generate(folder):
    """What `bzconf generate` writes, without the cost of a process."""
    project = loader.load(folder, features.builtins())
    for name, file in package.files(folder, project, modules.read(folder)).items():
        if file.is_gone:
            (folder / name).unlink()
        else:
            write(folder, {name: file.content.decode()})


def library(ws, name, project="", *, deps="", version="1.0", files=None, uses=""):
    """A module whose header is NAME/config.h, unless `project` says otherwise."""
    folder = ws.home / name
    shutil.rmtree(folder, ignore_errors=True)
    header = f"header: {{path: {name}/config.h, prefix: {name.upper()}_}}\n"
    text = f"uses: [{uses}]\n" + header * ("header: {path" not in project) + project
    module = f'module(name = "{name}", version = "{version}")\n{USUAL}{deps}'
    write(folder, {"MODULE.bazel": module, "WORKSPACE": "", "BUILD": "", "bzconf.yaml": text})
    write(folder, files or {})
    generate(folder)
    return folder


def bazel_dep(name, version="1.0", more=""):
    return f'bazel_dep(name = "{name}", version = "{version}"{more})\n'


def override(ws, name):
    path = ws.home / name
    ws.append("MODULE.bazel", f'local_path_override(module_name = "{name}", path = "{path}")\n')


def depend_on(ws, *names):
    for name in names:
        if (ws.root / "MODULE.bazel").exists():
            ws.append("MODULE.bazel", bazel_dep(name))
            override(ws, name)
        else:
            ws.append(
                "WORKSPACE", f'local_repository(name = "{name}", path = "{ws.home / name}")\n'
            )


def publish(ws, folder, version):
    """Put a module in a registry of this machine's, as an archive that Bazel must unpack."""
    registry, name = ws.home / "registry", folder.name
    archive = shutil.make_archive(str(registry / f"{name}-{version}"), "gztar", folder)
    with open(archive, "rb") as file:
        digest = base64.b64encode(hashlib.sha256(file.read()).digest()).decode()
    source = json.dumps({"url": f"file://{archive}", "integrity": f"sha256-{digest}"})
    entry = {"MODULE.bazel": (folder / "MODULE.bazel").read_text(), "source.json": source}
    write(registry / "modules" / name / version, entry)
    write(registry, {"bazel_registry.json": "{}"})
    ws.write({".bazelrc": f"common --registry=file://{registry}\nbuild --distdir={registry}\n"})
    shutil.rmtree(folder)


def macros(ws, repo, *flags):
    """The macros of a module's header, as Bazel builds it. The root's `repo` is empty."""
    said = ws.bazel("build", f"{repo}//third_party/bzconf/cc:_config_h", *flags).stderr
    path = next(word for word in said.split() if word.startswith("bazel-") and word.endswith(".h"))
    lines = [line.split(" ", 2) for line in ws.read(path).splitlines()]
    return {words[1]: words[2] for words in lines if words[0] == "#define"}


def add_examples(ws):
    """Make the workspace examples/consumer, with examples/library as it would be published."""
    leftovers = shutil.ignore_patterns(".bzconf", "bazel-*", "third_party")
    shutil.copytree(CHECKOUT / "examples/consumer", ws.root, ignore=leftovers, dirs_exist_ok=True)
    shutil.copytree(CHECKOUT / "examples/library", ws.home / "library", ignore=leftovers)
    generate(ws.home / "library")
    ws.write({"MODULE.bazel": ws.read("MODULE.bazel").replace("../library", "../home/library")})
