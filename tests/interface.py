"""Every public name of this bzconf, one to a line, as tests/data/VERSION/interface.txt has them."""

import re
import shutil

import click

from bzconf import backend, features, upstream
from bzconf.cli import app
from bzconf.cli.arguments import Arguments
from bzconf.commands import build_results as results
from bzconf.shipping import pyproject
from bzconf.workspace.project import keys
from gpus import kfd
from machines import describe, nvidia_smi


def _keys(value, path):
    if isinstance(value, dict):
        return {
            name
            for key, inner in value.items()
            for name in {f"{path}.{key}"} | _keys(inner, f"{path}.{key}")
        }
    return (
        {name for item in value for name in _keys(item, path)} if isinstance(value, list) else set()
    )


def current(ws, toolkit):
    names = set()
    for name, command in app.root.commands.items():
        with click.Context(command, resilient_parsing=True) as context:
            context.obj = Arguments.parse(["--workspace", str(ws.root)])
            params = [p for p in command.get_params(context) if isinstance(p, click.Option)]
        names |= {f"flag {name} {flag}" for p in params for flag in (*p.opts, *p.secondary_opts)}
    scripts = {
        "configure": features.builtins().options,
        **{name: upstream.load(name).options for name in upstream.TITLES},
    }
    for name, options in scripts.items():
        names |= {
            f"variable {name} {v}" for o in options for v in (*o.variables, *o.ambient_variables)
        }
    for section in (
        "TOP",
        "OPTION",
        "CHECK",
        "HAVE",
        "DEPENDENCY",
        "PROFILE",
        "HEADER",
        "ENVIRONMENT",
    ):
        names |= {f"key {section.lower()} {key}" for key in getattr(keys, section)}
    names |= {f"key requires {key}" for key in features.builtins().limits}
    names |= {f"key tool.bzconf {key}" for key in pyproject.KEYS}
    hooks = ("build_", "get_requires_", "prepare_")
    names |= {f"hook {name}" for name in vars(backend) if name.startswith(hooks)}

    nvidia_smi(ws, "8.6")
    kfd(ws, 90010)
    ws.write({"bzconf.yaml": "profiles: {a: }\ndependencies: [zlib]"})
    shutil.copy("/bin/true", ws.root)
    ws.env["CUDA_HOME"] = str(toolkit)
    plan = ws.plan("--cc=gcc")
    names |= {f"config {name}" for name in plan["configs"]} | _keys(plan, "json configure")
    hip = ws.plan("--cc=gcc", "--dry-run", "--hip-path=/usr")
    names |= {f"config {name}" for name in hip["configs"]} | _keys(hip, "json configure")
    for command in (
        ["detect"],
        ["profiles"],
        ["explain", "cpu"],
        ["audit", "true", "--machine", describe(ws, "skylake")],
    ):
        names |= _keys(ws.plan(*command), f"json {command[0]}")
    names |= _keys(results.to_json([results.BuildResult("a", 0)]), "json build")
    table = {}
    exec(ws.read("third_party/bzconf/table.bzl"), table)
    rows = table["ITEMS"]
    settings = [
        *table["SETTINGS"],
        *(n for row in rows for n in row.get("choices") or [row["name"]]),
    ]
    names |= {f"label :{name}" for name in settings}
    names |= {f"label /deps:{name}" for row in rows for name in row.get("targets", ())}
    in_cc = re.findall(r'"([a-z]\w*)"', ws.read("third_party/bzconf/cc/BUILD"))
    names |= {f"label /cc:{name}" for name in in_cc}
    macros = [*table["MACROS"], *(row["macro"] for row in rows)]
    macros += [choice[1] for row in rows for choice in row.get("choices", {}).values()]
    names |= {f"macro {name}" for name in macros}
    return names | {
        f"function {name}"
        for name in re.findall(
            r"^def ([a-z]\w+)", ws.read("third_party/bzconf/defs.bzl"), re.MULTILINE
        )
    }
