"""A library is known by all of its bytes and headers, whatever its size and its dates."""

import os
import time

import pytest

import installs
from sampling import beyond_ci

TABLE = """const char table[9 << 20] = {1, [5 << 20] = VALUE};
int big(void) { return ((volatile const char*)table)[5 << 20]; }
"""


def archive_with(ws, prefix, value):
    """Rewrites the archive in place, with its size and its date as they were."""
    ws.write({ws.home / "big.c": TABLE.replace("VALUE", str(value))})
    ws.run("gcc", "-fPIC", "-c", ws.home / "big.c", "-o", ws.home / "big.o")
    ws.run("ar", "rcsD", ws.home / "new.a", ws.home / "big.o")
    (prefix / "lib/libbig.a").write_bytes((ws.home / "new.a").read_bytes())
    os.utime(prefix / "lib/libbig.a", (0, 0))


@pytest.mark.parametrize("flavour", ["7", beyond_ci("8")])
def test_one_changed_byte_deep_in_an_archive_stops_a_bare_bazel_and_is_then_linked(
    with_bazel, flavour
):
    ws = with_bazel(flavour)
    prefix = installs.described(ws.home / "prefix", "big", static=True)
    archive_with(ws, prefix, 3)
    installs.project(ws, ["big:"])
    installs.programs(ws, app=("big", "#include <big.h>\nint main() { return big(); }"))
    time.sleep(2.1)  # The digest of a file that has only just been written is not remembered.
    ws.bzconf(f"--with=big={prefix}")
    ws.bazel("build", "//:app")
    ws.run("bazel-bin/app", code=3)
    archive_with(ws, prefix, 4)
    assert "libbig.a has changed" in ws.bazel("build", "//:app", code=1).stderr
    ws.bzconf("build", "//:app")
    ws.run("bazel-bin/app", code=4)


@pytest.mark.parametrize("flavour", ["7", beyond_ci("8")])
def test_a_change_to_an_inner_header_of_a_systems_library_is_compiled(with_bazel, flavour):
    ws = with_bazel(flavour)
    system = ws.home / "include"
    ws.write({system / "outer.h": "#include <inner.h>\n"})
    ws.env["BZCONF_CC"] = str(ws.script("mine", f'exec gcc -isystem {system} "$@"'))
    installs.project(ws, ["outer: {header: outer.h, library: m}"])
    installs.programs(ws, app=("outer", "#include <outer.h>\nint main() { return VALUE; }"))
    for value in (3, 4):
        ws.write({system / "inner.h": f"#define VALUE {value}\n"})
        ws.bzconf("build", "//:app")
        ws.run("bazel-bin/app", code=value)
