"""A real Bazel that builds C++ without the Bazel Central Registry.

Bazel comes from conda-forge, rules_cc and skylib from Debian, and `platforms` from Bazel's own
install. Modules that Bazel only names become placeholders. Bazel 9 needs a newer rules_cc than
Debian has. It evaluates flags, settings and genrules, but builds C++ only if `tools/test` is given
a registry or a folder of modules. On a system without apt, Bazel is left to use its own registry.
"""

import hashlib
import os
import re
import shlex
import shutil
from pathlib import Path

from devenv import packages
from devenv.cache import once, run

VERSIONS = {6: "6.6.0", 7: "7.7.1", 8: "8.7.0", 9: "9.0.0"}

# The variables through which `tools/test` hands its options to the tests.
CHOSEN = "DEVENV_BAZEL"
MODULES = "DEVENV_MODULES"
REGISTRY = "DEVENV_REGISTRY"

_DEBIAN = {"rules_cc": "rules/cc", "bazel_skylib": "tools/skylib", "rules_java": "rules/java"}
_REPO_NAMES = {"protobuf": "com_google_protobuf", "apple_support": "build_bazel_apple_support"}
_REAL_DEPENDENCY = r'bazel_dep\(name = "([^"]+)"(?!.*(?:repo_name = None|dev_dependency = True))'
_HOST_PLATFORM = (
    'use_repo(use_extension("//host:extension.bzl", "host_platform"), "host_platform")\n'
)
_INERT_RULE = """
def {}(name, srcs = [], **kwargs):
    native.filegroup(
        name = name, srcs = srcs, applicable_licenses = [], visibility = ["//visibility:public"]
    )
"""
_NO_XCODE = """
def _none(_):
    kinds = ["ios", "macos", "tvos", "visionos", "watchos"]
    parts = ["_sdk_version", "_minimum_os_version"]
    return [apple_common.XcodeVersionConfig(
        xcode_version = None, availability = "UNKNOWN", xcode_version_flag = None,
        include_xcode_execution_info = False, **{k + p: "0" for k in kinds for p in parts}
    )]

xcode_config = rule(_none)
"""
# What Bazel's own BUILD files load from modules that a C++ build never uses.
_PLACEHOLDER_FILES = {
    "apple_support": {"xcode/xcode_config.bzl": _NO_XCODE},
    "protobuf": {"bazel/common/proto_info.bzl": "ProtoInfo = provider()\n"},
    "rules_cc": {"cc/cc_library.bzl": _INERT_RULE.format("cc_library")},
    "rules_license": {"rules/license.bzl": _INERT_RULE.format("license")},
    "rules_python": {
        "python/defs.bzl": _INERT_RULE.format("py_binary") + _INERT_RULE.format("py_test")
    },
    "rules_shell": {"shell/sh_binary.bzl": _INERT_RULE.format("sh_binary")},
}


def usual_major() -> int:
    """The version of Bazel for the tests that need no particular one."""
    return int(os.environ.get(CHOSEN, "7"))


def bazel(major: int) -> Path:
    """The path of a `bazel` command of this major version."""
    version = VERSIONS[major]
    # conda-forge has no Java tools for Bazel 8, and a C++ build needs none.
    without = ("ijar", "singlejar") if major == 8 else ()
    prefix = packages.conda(f"bazel-{version}-env", [f"bazel={version}"], without=without)
    registry = os.environ.get(REGISTRY) if major == usual_major() else None
    given = _given_modules() if major == usual_major() else {}

    def set_up(home: Path) -> None:
        rc = home / "offline.bazelrc"
        wrapper = _write_wrapper(home, prefix, rc)
        rc.write_text("")
        if registry == "default":
            return
        if registry:
            rc.write_text(f"common {shlex.quote(f'--registry={registry}')}\n")
        elif shutil.which("apt-get"):
            run(wrapper, "--batch", "help", cwd=_declare(home / "unpack", "unpack"))
            install = next((prefix / "share/bazel/install").glob("*/embedded_tools")).parent
            flags = _flags(home, _modules(home / "modules", install, major, given), major)
            rc.write_text("".join(f"common {shlex.quote(flag)}\n" for flag in flags))

    # Each recipe has a folder of its own, so that runs with different modules can go side by side.
    recipe = repr((Path(__file__).read_text(), registry, given))
    digest = hashlib.sha256(recipe.encode()).hexdigest()[:8]
    return once(f"bazel-{version}-{digest}", digest, set_up) / "bin/bazel"


def _given_modules() -> dict[str, Path]:
    folder = os.environ.get(MODULES)
    module_files = sorted(Path(folder).glob("*/MODULE.bazel")) if folder else []
    return {file.parent.name: file.parent for file in module_files}


def _write_wrapper(home: Path, prefix: Path, rc: Path) -> Path:
    # conda's own wrapper splits arguments at spaces, and its build finds its libraries only
    # from an output root at share/bazel.
    real = shlex.quote(str(prefix / "bin/bazel-real"))
    options = shlex.join([f"--output_user_root={prefix}/share/bazel", f"--bazelrc={rc}"])
    wrapper = home / "bin/bazel"
    wrapper.parent.mkdir(parents=True)
    wrapper.write_text(
        "#!/bin/sh\n"
        f"export JAVA_HOME={shlex.quote(str(prefix / 'lib/jvm'))}\n"
        f'[ "$1" = --version ] && exec {real} --version\n'
        f'exec {real} {options} "$@"\n'
    )
    wrapper.chmod(0o755)
    return wrapper


def _modules(root: Path, install: Path, major: int, given: dict[str, Path]) -> dict[str, Path]:
    named = {"rules_license", "rules_python"}
    for folder in (install / "embedded_tools", *given.values()):
        text = (folder / "MODULE.bazel").read_text()
        named.update(re.findall(_REAL_DEPENDENCY, text))
    modules = {name: _placeholder(root, name) for name in named}
    platforms = shutil.copytree(install / "platforms", root / "bundled/platforms")
    modules["platforms"] = _declare(platforms, "platforms", ("rules_license",))
    with (platforms / "MODULE.bazel").open("a") as module:
        module.write(_HOST_PLATFORM)
    if major < 8:
        modules |= _from_debian(root, list(_DEBIAN) if major < 7 else ["rules_cc", "bazel_skylib"])
    elif major == 8:
        modules |= _from_debian_unstable(root)
    return modules | given


def _flags(home: Path, modules: dict[str, Path], major: int) -> list[str]:
    flags = [f"--{'experimental_' * (major < 8)}repository_disable_download"]
    if major >= 7:
        flags += [f"--registry=file://{home}/none", "--lockfile_mode=off"]
        flags += ["--check_direct_dependencies=off"]
        flags += [f"--override_module={name}={path}" for name, path in sorted(modules.items())]
    else:
        flags += [f"--repo_env=JAVA_HOME={home}/none"]  # Bazel 6 misreads a current JDK's version.
    if major == 8:
        flags += ["--incompatible_autoload_externally="]  # It would load from the placeholders.
    if major < 8:
        built_in = {"platforms", "rules_java"} if major == 7 else {"platforms"}
        flags += [
            f"--override_repository={_REPO_NAMES.get(name, name)}={path}"
            for name, path in sorted(modules.items())
            if name not in built_in
        ]
    return flags


def _declare(folder: Path, name: str, deps: tuple[str, ...] = ()) -> Path:
    """Make `folder` a repository, and a module that depends on `deps` alone."""
    folder.mkdir(parents=True, exist_ok=True)
    lines = [f'module(name = "{name}")', *(f'bazel_dep(name = "{d}", version = "0")' for d in deps)]
    (folder / "MODULE.bazel").write_text("\n".join(lines) + "\n")
    (folder / "WORKSPACE").write_text("")
    return folder


def _placeholder(root: Path, name: str) -> Path:
    folder = _declare(root / name, name)
    for path, text in _PLACEHOLDER_FILES.get(name, {}).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
        (folder / path).with_name("BUILD").write_text("")
    return folder


def _from_debian(root: Path, names: list[str]) -> dict[str, Path]:
    tree = packages.unpacked("bazel-rules", ["bazel-rules-cc", "bazel-skylib", "bazel-rules-java"])
    deps = {"rules_cc": ("platforms", "bazel_skylib")}
    return {
        name: _declare(
            shutil.copytree(tree / "usr/share/bazel" / _DEBIAN[name], root / "debian" / name),
            name,
            deps.get(name, ()),
        )
        for name in names
    }


def _from_debian_unstable(root: Path) -> dict[str, Path]:
    """rules_cc 0.0.11, which has the automatic toolchain that Bazel 8 no longer holds itself."""
    names = ["bazel-rules-cc", "bazel-skylib"]
    tree = packages.unpacked("bazel-rules-sid", names, suite="sid", alone=True) / "usr/share/bazel"
    rules_cc = shutil.copytree(tree / _DEBIAN["rules_cc"], root / "debian/rules_cc")
    defs = rules_cc / "cc/defs.bzl"
    defs.write_text(defs.read_text().replace("native.cc_proto_library", "None"))  # Gone in Bazel 8.
    return {"rules_cc": rules_cc, "bazel_skylib": tree / _DEBIAN["bazel_skylib"]}
