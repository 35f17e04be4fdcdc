"""Imports real libraries, and holds each header against the one that upstream's own tool writes."""

import re
import shutil
import statistics
import time
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from bzconf.importer import comparison, templates
from devenv import packages
from devenv.bazel import bazel
from devenv.bench import table, timing
from devenv.cache import once
from devenv.cache import run as run_tool
from devenv.workspace import MODULE, Workspace, scratch


class Library(NamedTuple):
    templates: Mapping[str, str]  # Each with the header that upstream makes of it in its build.
    is_cmake: bool = True
    top: str = "."
    options: str = "$^"  # Of Autoconf's HAVE_ macros, those that its options set.


LIBRARIES = {
    "c-ares": Library(
        {
            "src/lib/ares_config.h.cmake": "ares_config.h",
            "include/ares_build.h.cmake": "ares_build.h",
        }
    ),
    "expat": Library({"expat_config.h.cmake": "expat_config.h"}, top="expat"),
    "libevent": Library({"event-config.h.cmake": "include/event2/event-config.h"}),
    "libarchive": Library({"build/cmake/config.h.in": "config.h"}),
    "curl": Library({"lib/curl_config.h.cmake": "lib/curl_config.h"}),
    "libssh2": Library({"src/libssh2_config_cmake.h.in": "src/libssh2_config.h"}),
    "nghttp2": Library({"cmakeconfig.h.in": "config.h"}),
    "pcre2": Library({"config-cmake.h.in": "config.h"}),
    "xz-utils": Library(
        {"config.h.in": "config.h"}, False, options="HAVE_(CHECK_|(DE|EN)CODER|LZIP|MF_|SMALL)"
    ),
    "libffi": Library({"fficonfig.h.in": "fficonfig.h"}, False),
    # It has no config.h, and passes its macros as flags.
    "libsodium": Library(
        dict.fromkeys(
            ["src/libsodium/include/sodium/version.h.in"], "src/libsodium/include/sodium/version.h"
        ),
        False,
    ),
    "libxml2": Library({"config.h.in": "config.h"}, False),
}
# For each toolchain: bzconf's flags, and upstream's C and C++ compilers.
_TOOLCHAINS = {
    "gcc": (["--cc=gcc", "--cpu=baseline"], "gcc", "g++"),
    "clang": (["--cc=clang-19", "--cpu=baseline"], "clang-19", "clang++-19"),
    "AArch64": (["--cpu=aarch64"], "aarch64-linux-gnu-gcc", "aarch64-linux-gnu-g++"),
}
# This machine has OpenSSL for its own CPU alone, and these stop without one.
_WITHOUT_TLS = {
    "curl": ["-DCURL_ENABLE_SSL=OFF"],
    "libevent": ["-DEVENT__DISABLE_OPENSSL=ON"],
    "libssh2": ["-DCRYPTO_BACKEND=OpenSSL"],
}
_TESTED = re.compile(
    r"(?m)^//(?:Have |Test |Curl test|Result of TRY_COMPILE|CHECK_TYPE_SIZE).*\n(?://.*\n)*(\w+):"
)
_RULES = 'load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")\n'
_PORTS = {
    "c-ares": (
        """cc_library(
    name = "lib",
    srcs = glob(["src/lib/*.c", "src/lib/*.h"]),
    hdrs = glob(["include/*.h"]),
    includes = ["include"],
    local_defines = ["HAVE_CONFIG_H", "_GNU_SOURCE", "CARES_BUILDING_LIBRARY"],
    visibility = ["//visibility:public"],
    implementation_deps = [":src_lib_ares_config_h"],
    deps = [":include_ares_build_h"],
)
""",
        """#include <sys/select.h>
#include <ares.h>
int main(void) {
  ares_channel channel;
  unsigned char address[4];
  if (ares_library_init(ARES_LIB_INIT_ALL) || ares_init(&channel)) return 1;
  ares_destroy(channel);
  return ares_inet_pton(AF_INET, "10.1.2.3", address) != 1 || address[3] != 3;
}
""",
    ),
    "expat": (
        """cc_library(
    name = "lib",
    srcs = ["lib/xmlparse.c", "lib/xmlrole.c", "lib/xmltok.c"],
    hdrs = glob(["lib/*.h"]),
    includes = ["lib"],
    textual_hdrs = ["lib/xmltok_impl.c", "lib/xmltok_ns.c"],
    visibility = ["//visibility:public"],
    implementation_deps = [":expat_config_h"],
)
""",
        """#include <expat.h>
static void count(void* n, const XML_Char* name, const XML_Char** rest) { ++*(int*)n; }
int main(void) {
  int elements = 0;
  XML_Parser parser = XML_ParserCreate(0);
  XML_SetUserData(parser, &elements);
  XML_SetStartElementHandler(parser, count);
  return XML_Parse(parser, "<a><b/></a>", 11, 1) != XML_STATUS_OK || elements != 2;
}
""",
    ),
}


def _source(name: str) -> Path:
    return packages.debian_sources(list(LIBRARIES)) / name / LIBRARIES[name].top


def _upstream(name: str, toolchain: str) -> Path:
    """A build folder that upstream's tool has configured, with no help of bzconf's."""
    _, cc, cxx = _TOOLCHAINS[toolchain]
    is_cross = toolchain == "AArch64"

    def configure(folder: Path) -> None:
        shutil.copytree(_source(name), source := folder / "source", symlinks=True)
        (folder / "build").mkdir()
        argv = ["cmake", "-GNinja", source, *_WITHOUT_TLS.get(name, ())]
        if is_cross:
            argv += ["-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_SYSTEM_PROCESSOR=aarch64"]
            argv += [
                f"-DOPENSSL_{part}_LIBRARY=" + "/usr/aarch64-linux-gnu/lib/libm.so"
                for part in ("SSL", "CRYPTO")
                if name == "libssh2"
            ]
        if not LIBRARIES[name].is_cmake:
            if not (source / "configure").exists():
                run_tool("autoreconf", "--install", source)
            argv = [source / "configure", *["--host=aarch64-linux-gnu"] * is_cross]
        run_tool("env", f"CC={cc}", f"CXX={cxx}", *argv, cwd=folder / "build")

    return once(f"upstream-{name}-{toolchain}", (cc, _WITHOUT_TLS.get(name)), configure) / "build"


def _import(workspace: Workspace, name: str) -> str:
    """Gives what it said on stderr."""
    workspace.reset()
    shutil.copytree(_source(name), workspace.root, symlinks=True, dirs_exist_ok=True)
    arguments = [f"--upstream-arg={word}" for word in _WITHOUT_TLS.get(name, ())]
    done = workspace.bzconf(
        "import", *LIBRARIES[name].templates, *arguments, CMAKE_GENERATOR="Ninja"
    )
    workspace.write({"BUILD.bazel": done.stdout})
    for out in re.findall(r'out = "(.*)"', done.stdout):  # As import advises.
        (workspace.root / out).unlink(missing_ok=True)
    return done.stderr


def _tested(name: str, names: Collection[str]) -> set[str]:
    """The names that upstream gets from a test. For Autoconf it has some that are not reached."""
    library = LIBRARIES[name]
    if library.is_cmake:
        return set(_TESTED.findall((_upstream(name, "gcc") / "CMakeCache.txt").read_text())) & set(
            names
        )
    asked = r"HAVE_|SIZEOF_|ALIGNOF_|STDC_HEADERS|WORDS_BIGENDIAN"
    return {one for one in names if re.match(asked, one) and not re.match(library.options, one)}


def _differing(workspace: Workspace, name: str, toolchain: str) -> set[str]:
    workspace.bzconf("--fresh", "--offer=none", *_TOOLCHAINS[toolchain][0])
    labels = re.findall(r'name = "(.*)"', workspace.read("BUILD.bazel"))
    workspace.bazel("build", *(f"//:{label}" for label in labels))
    found = set()
    for template, header in LIBRARIES[name].templates.items():
        out = templates.Template(template, "").out
        ours = templates.macros_in(workspace.read(f"bazel-bin/{out}"))
        theirs = templates.macros_in((_upstream(name, toolchain) / header).read_text())
        found |= {macro for macro in ours | theirs if ours.get(macro) != theirs.get(macro)}
    return found


def _builds(workspace: Workspace, name: str) -> bool:
    """From its unchanged sources: configured, and then as the module of a plain consumer."""
    build, smoke = _PORTS[name]
    binary = 'cc_binary(name = "smoke", srcs = ["smoke.c"], deps = ["{}"])\n'
    workspace.write(
        {"BUILD.bazel": _RULES + workspace.read("BUILD.bazel") + build + binary.format(":lib")}
    )
    workspace.write(
        {
            "smoke.c": smoke,
            "MODULE.bazel": re.sub(r'name = "\w+"', 'name = "port"', MODULE, count=1),
        }
    )
    workspace.bzconf("--fresh", "--offer=none")
    is_built = not workspace.bazel("run", "//:smoke", code=None).returncode
    ours = [
        *workspace.root.glob("third_party/bzconf/**/*"),
        *map(workspace.root.joinpath, ("BUILD.bazel", "bzconf.yaml", "MODULE.bazel", ".bazelrc")),
    ]
    lines = sum(len(path.read_bytes().splitlines()) for path in ours if path.is_file())
    module = shutil.copytree(workspace.root, workspace.folder / f"module-{name}", symlinks=True)
    workspace.reset()
    workspace.append("MODULE.bazel", 'bazel_dep(name = "port")\n')
    workspace.append(
        "MODULE.bazel", f'local_path_override(module_name = "port", path = "{module}")\n'
    )
    workspace.write({"BUILD.bazel": _RULES + binary.format("@port//:lib"), "smoke.c": smoke})
    is_used = not workspace.bazel("run", "//:smoke", code=None).returncode
    is_met = is_built and is_used and (name != "c-ares" or lines < 1500)
    table.row(
        f"{name}, built",
        f"{lines} lines",
        f"configured: {is_built}",
        f"plain consumer: {is_used}",
        "",
        table.verdict(is_met),
    )
    return is_met


def measure(workspace: Workspace, name: str, toolchains: Collection[str]) -> bool:
    """Imports a library once, and prints its rows. Gives whether it meets every target."""
    named = set(re.findall(r"\w+", _import(workspace, name)))
    frozen = set(re.findall(r'"(\w+)".*# frozen', workspace.read("BUILD.bazel")))
    text = "".join(map(workspace.read, LIBRARIES[name].templates))
    tested = _tested(name, re.findall(r"\w+", re.sub(r"(?s)/\*.*?\*/", "", text)))
    differing = [_differing(workspace, name, toolchain) for toolchain in toolchains]
    live, least = len(tested - frozen), 0.95 if LIBRARIES[name].is_cmake else 0.7
    is_met = all(one <= named for one in differing) and live >= least * len(tested)
    cells = [" ".join([str(len(one)), *sorted(one - named)]) for one in differing]
    table.row(name, f"{live} of {len(tested)}", *cells, table.verdict(is_met))
    return (name not in _PORTS or _builds(workspace, name)) and is_met


def run(names: Collection[str] = tuple(LIBRARIES)) -> bool:
    """A macro that differs is counted. It is also listed, unless import has named it."""
    table.heading("Library", "Tested, and live", *(f"Differ: {t}" for t in _TOOLCHAINS), "Target")
    with scratch(bazel(7)) as workspace:
        results = [measure(workspace, name, _TOOLCHAINS) for name in names]
    return all(results)


def run_speed() -> bool:
    """A first configure of c-ares, as under the hook and with every config; a template's length."""
    with scratch() as workspace:
        _import(workspace, "c-ares")
        project = workspace.read("bzconf.yaml")
        usual = timing.first_run(workspace, "--offer=none", project=project)
        offering = timing.first_run(workspace, "--offer=all", project=project)
        theirs = timing.timed(
            workspace,
            *("cmake", "-S", _source("c-ares"), "-B", "out"),
            before=lambda: shutil.rmtree(workspace.root / "out", ignore_errors=True),
        )
        rounds = [(usual(), offering(), theirs()) for _ in range(3)]
        first, every, cmakes = map(statistics.median, zip(*rounds, strict=True))
        short, long = (_filling(workspace, lines) for lines in (1000, 10_000))
    table.heading("Case", "Time", "Beside", "Ratio", "Target")
    for case, one, other, target in (
        ("c-ares configures, beside CMake", first, cmakes, 0.4),
        ("the same, with every config", every, cmakes, None),
        ("a template of 10,000 lines, beside 1,000", long, short, 10),
    ):
        result = f"{target}: {table.verdict(one <= target * other)}" if target else ""
        table.row(case, f"{one:.2f} s", f"{other:.2f} s", f"{one / other:.2f}", result)
    return first <= 0.4 * cmakes and long <= 10 * short


def _filling(workspace: Workspace, lines: int) -> float:
    """The action of `configure_file`, with as many names as lines."""
    workspace.write(
        {
            "values.sh": "".join(f"is_set NAME_{n} {n % 3}\n" for n in range(lines)),
            "t.in": "".join(f"#cmakedefine NAME_{n} @NAME_{n}@\n" for n in range(lines)),
        }
    )
    times = []
    for _ in range(3):
        started = time.perf_counter()
        workspace.run("bash", comparison.SCRIPT, "./values.sh", "t.in", "t.h", "auto")
        times.append(time.perf_counter() - started)
    return statistics.median(times)
