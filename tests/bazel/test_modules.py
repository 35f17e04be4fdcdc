"""`modules` configures a workspace and the libraries that it depends on as one."""

import shutil
import subprocess

from devenv.workspace import CHECKOUT
from libraries import RULES, bazel_dep, depend_on, generate, library, macros, override, publish

OPTION = "options: {level: {type: int, default: 1}, log: {default: false}}\n"


def listing(ws, modules, more=""):
    ws.offer("none")
    ws.write({"bzconf.yaml": f"uses: []\nmodules: {modules}\n{more}"})


def refusal(ws, *arguments, code=1):
    return " ".join(ws.bzconf(*arguments, code=code).stderr.split())


def count_queries(ws):
    """Returns a function that tells how often Bazel has been asked for a module since."""
    real, log = (ws.bin / "bazel").resolve(), ws.home / "queries"
    log.touch()
    ws.script("bazel", f'case "$*" in *" query "*) echo >> {log};; esac\nexec {real} "$@"')
    return lambda: len(log.read_text())


def test_a_diamond_with_a_registry_module_and_a_repo_name_is_configured_as_one(bws):
    for version, size in (("1.0", "char"), ("2.0", "int")):
        project = OPTION + f"checks: {{size: {{sizeof: {size}}}}}"
        publish(bws, library(bws, "base", project, version=version), version)
    renamed = bazel_dep("base", more=', repo_name = "its_base"')
    only_for_tests = bazel_dep("tester", more=", dev_dependency = True")
    library(bws, "left", "modules: {base: {level: 2}, tester: }", deps=renamed + only_for_tests)
    library(bws, "right", "modules: [base]\n" + OPTION, deps=bazel_dep("base"))
    depend_on(bws, "left")
    bws.append("MODULE.bazel", bazel_dep("right", more=', repo_name = "our_right"'))
    override(bws, "right")
    listing(bws, "{left: , right: {log: yes}}")
    bws.offer("baseline", "clang")
    queries = count_queries(bws)

    plan = bws.plan("--cpu=avx2", "--set", "base.log=on")
    assert list(plan["modules"]) == ["left", "right", "base"]
    assert plan["modules"]["base"]["options"] == {"level": 2, "log": True}
    base = bws.bzconf("explain", "base").stdout.split()[1]
    assert {"BASE_AVX2", "BASE_LOG", "BASE_SIZE"} <= macros(bws, base).keys()
    assert {"RIGHT_AVX2", "RIGHT_LOG"} <= macros(bws, "@our_right").keys()
    choice = f'{{"{base}//third_party/bzconf:clang": "touch $@"}}'
    bws.write({"BUILD": f'genrule(name = "g", outs = ["o"], cmd = select({choice}))'})
    assert "BASE_AVX2" not in macros(bws, base, "--config=baseline")
    bws.bazel("build", "//:g", "--config=clang")

    asked = queries()
    assert bws.plan("--set=right.level=3")["modules"]["base"]["options"]["log"]  # It was saved.
    assert queries() == asked

    # Another module now asks for a newer release, and for another value.
    library(bws, "right", "modules: {base: {level: 5}}\n" + OPTION, deps=bazel_dep("base", "2.0"))
    assert (
        "Fix: run bzconf"
        in bws.bazel("build", "@our_right//third_party/bzconf/cc:config_h", code=1).stderr
    )
    assert "base.level is 2 at @left//bzconf.yaml:3, and 5 at" in refusal(bws)
    bws.append("MODULE.bazel", bazel_dep("base"))
    listing(bws, "{left: , right: , base: {level: 7}}")
    bws.bzconf("--unset=set")
    found = macros(bws, "@base")
    assert (found["BASE_LEVEL"], found["BASE_SIZE"]) == ("7", "4") and "BASE_LOG" not in found


def test_a_changed_workspace_repository_stops_a_bare_build_until_bzconf_has_run(with_bazel):
    ws = with_bazel("6")
    library(ws, "inner", OPTION)
    folder = library(ws, "lib", OPTION + "modules: {inner: {level: 4}}\n", deps=bazel_dep("inner"))
    depend_on(ws, "lib", "inner")
    listing(ws, "lib")
    ws.append(".bazelrc", "build --@lib//third_party/bzconf/flags:level=3\n")
    assert ws.plan()["modules"]["lib"]["options"]["level"] == 3
    assert macros(ws, "@inner")["INNER_LEVEL"] == "4"

    with (folder / "bzconf.yaml").open("a") as file:
        file.write("checks: {have_mman: {header: sys/mman.h}}\n")
    assert f"run `bzconf generate` in {folder}" in refusal(ws)
    generate(folder)
    said = ws.bazel("build", "@lib//third_party/bzconf/cc:config_h", code=1).stderr
    assert "Fix: run bzconf" in said
    ws.bzconf()
    assert macros(ws, "@lib")["LIB_HAVE_MMAN"] == "1"


def install_greet(prefix, version):
    (prefix / "lib/pkgconfig").mkdir(parents=True)
    (prefix / "include").mkdir()
    (prefix / "include/greet.h").write_text('extern "C" int greet();\n')
    command = ["gcc", "-shared", "-fPIC", "-xc", "-", "-o", prefix / "lib/libgreet.so"]
    subprocess.run(command, input=f"int greet() {{ return {version}; }}", text=True, check=True)
    flags = f"Cflags: -I{prefix}/include\nLibs: -L{prefix}/lib -lgreet\n"
    text = f"Name: greet\nDescription: x\nVersion: {version}\n{flags}"
    (prefix / "lib/pkgconfig/greet.pc").write_text(text)
    return f"{prefix}/lib/pkgconfig"


GREETS = {
    "BUILD": RULES
    + 'cc_library(name = "own", srcs = ["own.cc"], hdrs = ["greet.h"], includes = ["."], '
    'visibility = ["//visibility:public"])\n'
    'cc_binary(name = "main", srcs = ["main.cc"], deps = ["//third_party/bzconf/deps:greet"])\n',
    "greet.h": 'extern "C" int greet();\n',
    "own.cc": 'extern "C" int greet() { return 9; }\n',
    "main.cc": "#include <greet.h>\nint main() { return greet(); }\n",
}


def test_a_library_that_two_modules_need_is_one_install_or_is_refused(bws):
    old, new = bws.home / "old", bws.home / "new"
    bws.env["PKG_CONFIG_PATH"] = f"{install_greet(old, 1)}:{install_greet(new, 2)}"
    library(bws, "lib", 'dependencies: {greet: {version: ">=2", fallback: "//:own"}}', files=GREETS)
    depend_on(bws, "lib")
    bws.write(GREETS)
    listing(bws, "[lib]", "dependencies: [greet]")

    def greetings():
        return [bws.bazel("run", f"{repo}//:main", code=None).returncode for repo in ("", "@lib")]

    bws.bzconf()
    assert greetings() == [2, 2]
    assert bws.plan("--fallback=greet")["dependencies"]["greet"]["via"] == "fallback"
    assert greetings() == [9, 9]
    assert "are missing" in refusal(bws, f"--with=greet={old}")  # A prefix never falls back.
    said = refusal(bws, "--with=greet", "--fallback=lib.greet")
    assert "One program can have only one of them" in said and "pass --fallback greet" in said

    listing(bws, "[lib]", "dependencies: {hello: {header: greet.h, library: greet}}")
    said = refusal(bws, "--fresh", f"--with=hello={old}")
    assert "One program can have only one of them" in said and "--with hello,lib.greet=" in said
    listing(bws, "[lib]", 'dependencies: {greet: "<2"}')
    assert "greet must be <2 and lib.greet must be >=2" in refusal(bws, "--fresh")


BOSSY = """
requires: {cxx: 20, gcc: "<12"}
defaults: {cpu: baseline, log: true}
templates: {a.j2: a.txt}
options:
  log: {default: false}
  wide: {default: {x86_64: true}, bazelrc: build --copt=-DWIDE}
  sdk: {type: string, required: true}
dependencies:
  tool: {cflags-from: ./flags.sh, header: stdio.h}
"""


def test_a_modules_limits_bind_the_build_and_its_other_wishes_are_named_and_ignored(bws):
    folder = library(
        bws, "lib", BOSSY, files={"flags.sh": "#!/bin/sh\ncat flags\n", "flags": "-DX"}
    )
    (folder / "flags.sh").chmod(0o755)
    depend_on(bws, "lib")
    listing(bws, "[lib]", "requires: {cxx: 17}\nprofiles: {ci: {set: [lib.sdk=a b]}}")
    assert "pass --set lib.sdk=VALUE" in refusal(bws, code=2)
    summary = " ".join(bws.bzconf("--profile=ci").stdout.split())
    assert "lib (ignored: its defaults for cpu, log; its templates; the bazelrc of wide)" in summary
    plan = bws.plan()
    assert (plan["cxx"], plan["cc"]["version"][:2]) == ("20", "11")
    assert plan["modules"]["lib"]["options"] == {"log": False, "wide": True, "sdk": "a b"}
    assert "WIDE" not in bws.rc_text() and not list(bws.folder.glob("*/a.txt"))
    assert "the module lib requires gcc <12" in refusal(bws, "--cc=gcc-12")
    assert "did you mean lib.log?" in refusal(bws, "--set=lib.logs=1", code=2)
    assert "neither yes nor no" in refusal(bws, "--set=lib.log=maybe", code=2)
    listing(bws, "{lib: {logs: 1}}")
    assert "bzconf.yaml:2: the module lib has no option 'logs'" in refusal(bws, "--fresh", code=2)


def test_a_module_that_cannot_be_configured_is_named_with_the_fix(bws):
    folder = library(bws, "lib")
    listing(bws, "[lib]")
    assert "has no module or repository lib" in refusal(bws, code=2)
    depend_on(bws, "lib")
    package = folder / "third_party/bzconf"
    (package / "BUILD").write_text((package / "BUILD").read_text().replace("format 3", "format 4"))
    assert "written by a newer bzconf, in format 4" in refusal(bws)
    shutil.rmtree(package)
    assert "the module lib does not use bzconf" in refusal(bws, code=2)
    shutil.copytree(CHECKOUT / "tests/data/0.1/workspace/third_party/bzconf", package)
    assert "has format 1" in refusal(bws)


def test_doctor_names_a_module_that_is_not_listed_and_headers_that_hide_each_other(bws):
    public = 'cc_library(name = "{}", deps = ["{}"], visibility = ["//visibility:public"])'
    runs = "dependencies: {x: {cflags-from: touch ran, required: false}}\n"
    header = "header: {path: bzconf/config.h}\n"
    files = {"BUILD": RULES + public.format("far", "//third_party/bzconf/cc:config_h")}
    far = library(bws, "far", header + runs, files=files)
    for path in (far / "third_party/bzconf").rglob("*"):  # That format cannot tell for itself.
        if path.is_file():
            path.write_text(path.read_text().replace("package format 3", "package format 2"))
    files = {"BUILD": RULES + public.format("near", "@far")}
    library(
        bws, "near", "header: {path: near/config.h}\n" + OPTION, deps=bazel_dep("far"), files=files
    )
    depend_on(bws, "near")
    override(bws, "far")
    bws.write({"BUILD": RULES + public.format("top", "@near")})
    listing(bws, "[]", OPTION)
    bws.bzconf()
    done = bws.bzconf("doctor", code=3)
    said = " ".join((done.stdout + done.stderr).split())
    assert "the module near uses bzconf and is not listed" in said and "add `near:` under" in said
    assert "give MODULE.bazel a bazel_dep on far" in said
    assert "this workspace and the module far both generate bzconf/config.h" in said
    assert "header: {path: NAME/config.h" in said and not (far / "ran").exists()

    listing(bws, "[]")
    bws.append(".bazelrc", "build --@near//third_party/bzconf/flags:levle=2\n")
    assert "Bazel rejects --@near//third_party/bzconf/flags:levle=2" in refusal(bws)


def test_a_listed_module_of_0_4_whose_header_would_hide_ours_is_refused(bws):
    shutil.copytree(CHECKOUT / "tests/data/0.4/library", bws.home / "published")
    depend_on(bws, "published")
    listing(bws, "[published]", "header: published/config.h")
    assert "and the module published both generate published/config.h" in refusal(bws)
