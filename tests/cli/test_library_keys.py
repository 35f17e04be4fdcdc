"""The keys and flags by which a project becomes a library that others depend on."""

import json

import pytest

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("header: {path: ../config.h}", "cannot be the header's path"),
        ("header: /usr/config.h", "cannot be the header's path"),
        ("header: {path: mylib}", "like mylib/config.h"),
        ("header: {prefix: my-lib}", "cannot start a macro's name"),
        ("dependencies: {zlib: {fallback: zlib}}", "is not a whole label"),
        ("dependencies: {zlib: {fallback: ':zlib'}}", "is not a whole label"),
        ("dependencies: {zlib: {fallback: '@zlib\")'}}", "is not a whole label"),
        ("dependencies: {zlib: {fallback: @zlib}}", "quote a value"),
        ("modules: ['a\"b']", "cannot be the name of a module"),
    ],
)
def test_a_bad_value_is_refused_with_its_line(ws, text, said):
    ws.write({"bzconf.yaml": text})
    error = " ".join(ws.bzconf("generate", code=2).stderr.split())
    assert "bzconf.yaml:1" in error and said in error


def test_a_header_as_people_type_it_gives_the_same_package(ws):
    texts = []
    for header in ("{path: my/config.h, prefix: MY_}", r"{prefix: MY, path: '<.\my\config.h>'}"):
        ws.write({"bzconf.yaml": f"uses: []\nheader: {header}"})
        ws.bzconf("generate")
        texts.append(
            ws.read("third_party/bzconf/table.bzl").partition("DIGEST")[2].partition("\n")[2]
        )
    assert texts[0] == texts[1] and '"MY_AVX2"' in texts[0] and 'HEADER = "my/config.h"' in texts[0]


def test_a_fallback_is_taken_where_the_machine_lacks_the_library_or_the_user_asks(ws):
    needs = {
        "zlib": {"fallback": "@zlib"},
        "nowhere": {"fallback": "//third_party/nowhere", "required": False},
        "m": {"library": "m"},
    }
    ws.write({"bzconf.yaml": json.dumps({"uses": [], "dependencies": needs})})
    ws.offer("none")

    def ways(*arguments):
        found = ws.plan(*arguments)["dependencies"]
        return found["zlib"]["via"], found["nowhere"]["via"]

    assert ways() == ("pkg-config", "fallback")
    assert ways("--fallback=zlib", "--without=nowhere") == ways() == ("fallback", None)
    assert ways("--unset=fallback") == ("pkg-config", None)
    assert "zlib is missing" in ws.bzconf(f"--with=zlib={ws.home}", code=1).stderr
    assert "m has no fallback" in ws.bzconf("--fallback=m", code=2).stderr
    assert "contradicts" in ws.bzconf("--fallback=zlib", "--without=zlib", code=2).stderr


def test_a_projects_own_options_shadow_the_new_flags(ws):
    ws.write({"bzconf.yaml": "uses: []\noptions: {fallback: {default: no}, set: {type: string}}"})
    plan = ws.plan("--offer=none", "--fallback", "--set=a.b=c")
    assert plan["options"] == {"fallback": True, "set": "a.b=c"}


def test_modules_need_bazel_to_be_found(ws):
    ws.write({"bzconf.yaml": "uses: []\nmodules: [lib]"})
    ws.bzconf("generate")
    assert "Bazel, which knows where they are" in " ".join(ws.bzconf(code=1).stderr.split())
