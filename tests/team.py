"""A project that a team shares through git, on a machine whose compiler and library change."""

import json
import shutil
import subprocess
from typing import NamedTuple

from devenv.workspace import Workspace

_BUILD = """load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_test")
CONFIG = ["//third_party/bzconf/cc:config_h"]
cc_binary(name = "plain", srcs = ["plain.cc"])
cc_binary(name = "report", srcs = ["report.cc"], deps = CONFIG + %s)
"""
_WITH_GREET = """select({
    "//third_party/bzconf:have_greet": ["//third_party/bzconf/deps:greet"],
    "//conditions:default": [],
})"""
_FAILING_TEST = """cc_test(
    name = "failing_test", srcs = ["failing.cc"], deps = ["//third_party/bzconf/deps:greet"]
)
"""
_REPORT = """#include <stdio.h>
#include "bzconf/config.h"
#ifdef HAVE_GREET
#include <greet.h>
#endif
int main() {
  printf("gcc %d", __GNUC__);
#ifdef BZCONF_LOGGING
  printf(", logging");
#endif
#ifdef HAVE_MMAN
  printf(", mman");
#endif
#ifdef HAVE_GREET
  printf(", greet %d/%d", GREET_VERSION, greet());
#endif
}
"""
_GIT = ("git", "-c", "user.name=Test", "-c", "user.email=test@localhost")


class Version(NamedTuple):
    """What a commit of the project asks for. `greet` is required, optional or empty."""

    logging: bool = False
    mman: bool = True
    greet: str = ""
    remark: str = "Log each step."

    def project_file(self):
        project = {
            "uses": [],
            "defaults": {"offer": "none"},
            "options": {"logging": {"default": self.logging, "help": self.remark}},
            "checks": {"have_mman": {"header": "sys/mman.h"}} if self.mman else {},
            "dependencies": {"greet": {"required": self.greet == "required"}} if self.greet else {},
        }
        return f"# {self.remark}\n{json.dumps(project, indent=1)}\n"

    def files(self):
        build = _BUILD % (_WITH_GREET if self.greet else "[]")
        return {
            "bzconf.yaml": self.project_file(),
            "BUILD": build + _FAILING_TEST * (self.greet == "required"),
            "report.cc": _REPORT,
            "plain.cc": "int main() {}\n",
            "failing.cc": "int main() { return 1; }\n",
            "sub/BUILD": "",
            ".gitignore": "/bazel-*\n",
        }


class Team:
    """`ws` is our checkout. A teammate commits in `theirs`, and both of us share one machine."""

    def __init__(self, ws, folder, version, hook=True):
        self.ws, self.theirs, self.prefix = ws, Workspace(folder / "theirs"), folder / "prefix"
        self.install_compiler("12")
        self.install_library(1)
        self.join(self.theirs)
        if (ws.root / "WORKSPACE").exists():
            self.theirs.without_bzlmod()
        self.theirs.write(version.files())
        self.theirs.run(*_GIT, "init", "--initial-branch=main")
        self.theirs.bzconf("init", *([] if hook else ["--no-hook"]))
        self._commit()
        self.join(ws)
        self.clone(ws)

    def join(self, ws):
        """Give a workspace this machine's compiler and library."""
        ws.env["CC"] = str(self.prefix / "bin/gcc")
        ws.env["PKG_CONFIG_PATH"] = str(self.prefix / "lib/pkgconfig")
        ws.install_bzconf()

    def clone(self, ws):
        for path in ws.root.iterdir():
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        ws.run(*_GIT, "clone", "--quiet", self.theirs.root, ".")

    def push(self, version):
        self.theirs.write(version.files())
        self.theirs.bzconf("generate")
        self._commit()

    def pull(self, version):
        self.push(version)
        self.git("pull", "--quiet")

    def git(self, *arguments):
        return self.ws.run(*_GIT, *arguments).stdout

    def _commit(self):
        self.theirs.run(*_GIT, "add", "--all")
        self.theirs.run(*_GIT, "commit", "--quiet", "--allow-empty", "--message=Change")

    def install_compiler(self, major):
        """Replace the file in place, and keep its old date, as a package manager does."""
        path = self.prefix / "bin/gcc"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        shutil.copy2(f"/usr/bin/gcc-{major}", path)
        for folder in ("lib/gcc", "include/c++"):
            (self.prefix / folder).parent.mkdir(exist_ok=True)
            if not (self.prefix / folder).exists():
                (self.prefix / folder).symlink_to(f"/usr/{folder}")

    def install_library(self, number):
        """Version `number` of the library greet, or none for 0."""
        header, library = self.prefix / "include/greet.h", self.prefix / "lib/libgreet.so"
        description = self.prefix / "lib/pkgconfig/greet.pc"
        description.parent.mkdir(parents=True, exist_ok=True)
        for path in (header, library, description):
            path.unlink(missing_ok=True)
        if number:
            header.write_text(f'#define GREET_VERSION {number}\nextern "C" int greet();\n')
            source = f"int greet(void) {{ return {number}; }}"
            command = ["gcc", "-shared", "-fPIC", "-xc", "-", "-o", library]
            subprocess.run(command, input=source, text=True, check=True)
            flags = f"Cflags: -I{header.parent}\nLibs: -L{library.parent} -lgreet\n"
            description.write_text(f"Name: greet\nDescription: x\nVersion: {number}\n{flags}")
