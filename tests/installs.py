"""Small libraries that a test really builds and installs, and projects that use them."""

import shutil
import subprocess
from pathlib import Path

DEPS = "//third_party/bzconf/deps"
RULES = 'load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")\n'


def copy_case(ws, name):
    """Puts one of the small projects of tests/shipped into the workspace."""
    shutil.copytree(Path(__file__).with_name("shipped") / name, ws.root, dirs_exist_ok=True)


def commit_all(ws):
    ws.run("git", "init")
    ws.run("git", "add", ".")
    ws.run("git", "-c", "user.name=t", "-c", "user.email=t@t", "commit", "-m.")


def programs(ws, **entries):
    """A test of each name, from the dependencies that it has and its source."""
    ws.append("BUILD", RULES)
    for name, (deps, source) in entries.items():
        ws.write({f"{name}.cc": source})
        labels = [dep if ":" in dep else f"{DEPS}:{dep}" for dep in deps.split()]
        ws.append("BUILD", f'cc_test(name = "{name}", srcs = ["{name}.cc"], deps = {labels})\n')


def project(ws, dependencies, offer="none"):
    """A project with these dependencies, which pays for nothing else."""
    head = f"uses: []\ndefaults: {{offer: [{offer}]}}\ndependencies:\n"
    ws.write({"bzconf.yaml": head + "".join(f"  {entry}\n" for entry in dependencies)})


def library(
    prefix, name, value=1, version="1.2.3", cc="gcc", needs=None, static=False, soname=None
):
    """`NAME()` gives `value`, plus what the library `needs` (a prefix and a name) gives."""
    for folder in ("include", "lib"):
        (prefix / folder).mkdir(parents=True, exist_ok=True)
    (prefix / f"include/{name}.h").write_text(
        f'#define {name.upper()}_VERSION "{version}"\n'
        f'#ifdef __cplusplus\nextern "C"\n#endif\nint {name}(void);\n'
    )
    inner = f"{needs[1]}()" if needs else "0"
    source = f"int {needs[1]}(void);\n" if needs else ""
    source += f"int {name}(void) {{ return {value} + {inner}; }}\n"
    command = [cc, "-fPIC", "-xc", "-", "-xnone"]
    if static:
        subprocess.run([*command, "-c", "-o", prefix / "a.o"], input=source, text=True, check=True)
        subprocess.run(["ar", "rcs", prefix / f"lib/lib{name}.a", prefix / "a.o"], check=True)
        return prefix
    file = soname or f"lib{name}.so"
    command += ["-shared", f"-Wl,-soname,{file}", "-o", prefix / "lib" / file]
    command += [f"-L{needs[0]}/lib", f"-l{needs[1]}"] if needs else []
    subprocess.run(command, input=source, text=True, check=True)
    if soname:
        (prefix / f"lib/lib{name}.so").symlink_to(soname)
    return prefix


def described(prefix, name, value=1, version="1.2.3", cflags="", header="", **options):
    """A library with a .pc file. `header` is more text for its header."""
    describe(library(prefix, name, value, version, **options), name, version, cflags)
    with open(prefix / f"include/{name}.h", "a") as file:
        file.write(header)
    return prefix


def describe(prefix, name, version="1.2.3", cflags="", more="", stated_prefix=None):
    """A .pc file as CMake writes one, with no escape for a space in the prefix."""
    (prefix / "lib/pkgconfig").mkdir(parents=True, exist_ok=True)
    (prefix / f"lib/pkgconfig/{name}.pc").write_text(
        f"prefix={stated_prefix or prefix}\nName: {name}\nDescription: x\nVersion: {version}\n"
        f"Cflags: -isystem ${{prefix}}/include {cflags}\nLibs: -L${{prefix}}/lib -l{name}\n{more}\n"
    )
    return str(prefix / "lib/pkgconfig")


def cmake_package(prefix, name, version="1.2.3", properties=""):
    folder = prefix / f"lib/cmake/{name}"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}-config.cmake").write_text(
        f"set({name}_VERSION {version})\nadd_library({name}::core SHARED IMPORTED)\n"
        f'set_target_properties({name}::core PROPERTIES IMPORTED_LOCATION "{prefix}/lib/lib{name}.so"\n'
        f'  INTERFACE_INCLUDE_DIRECTORIES "{prefix}/include" {properties})\n'
    )
    (folder / f"{name}-config-version.cmake").write_text(f"set(PACKAGE_VERSION {version})\n")
