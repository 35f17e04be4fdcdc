"""What a dependency's proof refuses, what it says then, and how long its verdict lasts."""

import shutil

import installs
from devenv import packages


def refusal(ws, *arguments, **env):
    return " ".join(ws.bzconf(*arguments, code=1, **env).stderr.split())


def test_a_blas_with_64_bit_integers_is_refused(ws):
    (ws.home / "lib").mkdir()
    shutil.copy(next(packages.unpacked_libraries().rglob("libblas64.so.3")), ws.home / "lib")
    (ws.home / "lib/libblas.so").symlink_to("libblas64.so.3")
    installs.project(ws, ["blas:"])
    assert "its integers have 64 bits" in refusal(ws, "--with", f"blas={ws.home}")


def test_an_mpi_wrapper_as_the_compiler_is_refused(ws):
    installs.project(ws, [])
    said = refusal(ws, CC="mpicxx.openmpi")
    assert "only where Bazel cannot see it" in said and "add `mpi:`" in said


def test_headers_that_are_not_named_like_the_library_are_tried_or_said_not_to_be(ws):
    prefix = installs.described(ws.home / "prefix", "odd")
    (prefix / "include/odd.h").unlink()
    ws.write({prefix / "include/google/odd/message.h": "#error damaged\n"})
    installs.project(ws, ["odd:"])
    ws.env["CMAKE_PREFIX_PATH"] = str(prefix)
    said = refusal(ws)
    assert "#error damaged" in said and "if google/odd/message.h is not the header to try" in said
    ws.write({prefix / f"include/google/odd/{name}.h": "" for name in ("arena", "port")})
    assert "a header of odd does not compile" in ws.bzconf().stderr
    shutil.rmtree(prefix / "include/google")
    assert "no header of odd was tried" in ws.bzconf().stderr


def test_a_message_names_only_a_few_of_a_packages_targets(ws):
    text = "foreach(n RANGE 1 220)\nadd_library(many::t${n} INTERFACE IMPORTED)\nendforeach()\n"
    ws.write({ws.home / "lib/cmake/many/many-config.cmake": text})
    installs.project(ws, ["many: {target: 'many::wrong'}"])
    assert "many::t8, and 212 more" in refusal(ws, CMAKE_PREFIX_PATH=str(ws.home))


def test_a_verdict_ends_when_a_header_that_was_read_or_sought_comes_or_goes(ws):
    prefix = installs.described(ws.home / "prefix", "foo", header="#include <parts/inner.h>\n")
    inner, sought = prefix / "include/parts/inner.h", prefix / "include/sub/x.h"
    ws.write({inner: "", sought: ""})
    installs.project(ws, ["foo: {required: false}"])
    ws.append("bzconf.yaml", "checks: {has_x: {header: sub/x.h, when: have_foo}}")
    ws.env["CMAKE_PREFIX_PATH"] = str(prefix)

    def answers():
        plan = ws.plan()
        return plan["dependencies"]["foo"]["found"], plan["checks"]["has_x"]

    assert answers() == (True, True)
    sought.unlink()
    assert answers() == (True, False)
    sought.touch()
    assert answers() == (True, True)
    inner.unlink()
    shutil.rmtree(ws.root / ".bzconf")  # A new checkout has the user's cache alone.
    assert answers() == (False, False)
    inner.touch()
    assert answers() == (True, True)


def test_a_verdict_ends_when_a_library_that_was_loaded_goes(ws):
    prefix = installs.library(ws.home / "prefix", "inner")
    installs.described(prefix, "outer", needs=(prefix, "inner"))
    installs.project(ws, ["outer:"])
    ws.env["CMAKE_PREFIX_PATH"] = str(prefix)
    ws.bzconf()
    (prefix / "lib/libinner.so").write_text("damaged")
    assert "libinner.so" in refusal(ws)


def test_a_failure_under_fresh_is_not_forgotten_by_the_next_run(ws):
    """The tool's answer turns on a file that nothing can know to watch."""
    prefix, switch = installs.library(ws.home / "prefix", "told"), ws.home / "licence"
    switch.touch()
    ws.script("told-config", f"test -f {switch} && echo -L{prefix}/lib -ltold")
    installs.project(ws, ["told: {libs-from: told-config --libs, symbol: told}"])
    ws.bzconf()
    switch.unlink()
    assert "told is missing" in refusal(ws, "--fresh")
    assert "told is missing" in refusal(ws)


# It replaces a part of malloc, and stops where it meets AddressSanitizer.
ALLOCATOR = """#include <stdlib.h>
void __asan_init(void) __attribute__((weak));
void* valloc(size_t size) { return aligned_alloc(4096, size); }
__attribute__((constructor)) static void start(void) { if (__asan_init) abort(); }
"""


def test_an_allocator_is_started_under_each_sanitizer(ws):
    prefix = installs.described(ws.home / "prefix", "heap")
    ws.write({"heap.c": ALLOCATOR})
    ws.run("gcc", "-shared", "-fPIC", "heap.c", "-o", prefix / "lib/libheap.so")
    installs.project(ws, ["heap:"], offer="asan, ubsan")
    assert ws.plan(CMAKE_PREFIX_PATH=str(prefix))["configs"] == ["ubsan"]


def test_a_standard_that_only_the_headers_ask_for_is_raised(ws):
    header = "#include <optional>\nstd::optional<int> maybe();\n"
    prefix = installs.described(ws.home / "prefix", "modern", header=header)
    installs.project(ws, ["modern:"])
    assert ws.plan(CMAKE_PREFIX_PATH=str(prefix))["cxx"] == "17"
