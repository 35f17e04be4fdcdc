"""`bzconf install`, judged by using what it installed once the workspace is gone."""

import json
import os
import shutil
import tarfile

import pytest

import installs
import libraries
from sampling import beyond_ci

RULES = 'load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_import", "cc_library")\n'
PUBLIC = 'package(default_visibility = ["//visibility:public"])\n'
HEAD = "uses: []\ndefaults: {offer: [none], cpu: baseline}\n"


def files_in(folder):
    return {
        str(p.relative_to(folder)): p
        for p in folder.rglob("*")
        if not p.is_dir() and "installed" not in p.parts
    }


def assert_names_nothing_of_the_build(ws, folder):
    for name, path in files_in(folder).items():
        for text in (str(ws.root), str(ws.folder / "output"), "bazel-out", "_solib", ".bzconf"):
            assert text.encode() not in path.read_bytes(), (name, text)


def remove_workspace(ws):
    for path in ws.root.iterdir():
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    for path in ws.folder.glob("output/execroot/*/bazel-out/*-shipped-*"):
        ws.run("chmod", "-R", "u+w", path)
        shutil.rmtree(path)


def become_its_user(ws):
    """Leaves only the project's folder `user`, at the top."""
    user = (ws.root / "user").rename(ws.home / "user")
    remove_workspace(ws)
    shutil.copytree(user, ws.root, dirs_exist_ok=True)


@pytest.mark.parametrize("flavour", ["7", beyond_ci("6")])
def test_a_moved_library_serves_cmake_and_pkg_config_without_the_workspace(with_bazel, flavour):
    ws = with_bazel(flavour)
    private = installs.described(ws.home / "a private", "secret", 100)
    (private / "include/secret.h").rename(private / "include/private.h")
    installs.copy_case(ws, "layered_library")
    if flavour == "6":
        ws.append(".bazelrc", "build --experimental_cc_implementation_deps\n")
    ws.write({"MODULE.bazel": 'module(name = "p", version = "1.4")\n' + libraries.USUAL})
    ws.bzconf(f"--with=private={private}")
    done = ws.bzconf("install", "--prefix", ws.home / "first")
    assert "Installed: lib/libshared.so -> libshared.so.2\n" in done.stdout
    assert "It needs any x86_64 CPU, glibc 2." in done.stdout
    assert f"loads libraries from {private}/lib" in done.stderr
    prefix = (ws.home / "first").rename(ws.home / "has moved")
    assert {name for name in files_in(prefix) if name.startswith("include/")} == {
        f"include/{name}.h"
        for name in (
            "bzconf/config",
            "core/core",
            "core/detail",
            "core/version",
            "low/base",
            "core/inline",
            "inline",
        )
    }
    assert "Requires: zlib\n" in (prefix / "lib/pkgconfig/core.pc").read_text()
    assert_names_nothing_of_the_build(ws, prefix)

    become_its_user(ws)
    ws.run("cmake", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}")
    ws.run("cmake", "--build", "out")
    for name in ("core", "shared"):
        command = f'eval "g++ user.cc $(pkg-config --cflags --libs {name} inline) -o {name}"'
        ws.run("sh", "-c", command, PKG_CONFIG_PATH=f"{prefix}/lib/pkgconfig")
        by_pc = ws.run(f"./{name}", LD_LIBRARY_PATH=f"{prefix}/lib").stdout
        assert by_pc == ws.run(f"out/{name}").stdout == "1111 7 3 a b"


def test_a_bundled_library_serves_its_users_once_its_dependency_is_gone(bws):
    ws, prefix = bws, bws.home / "a prefix"
    private = installs.described(ws.home / "private", "secret", 100)
    (private / "include/secret.h").rename(private / "include/private.h")
    installs.copy_case(ws, "layered_library")
    ws.bzconf("install", "--bundle", "--prefix", prefix, BZCONF_WITH=f"private={private}")
    shutil.rmtree(private)
    become_its_user(ws)
    ws.write({"CMakeLists.txt": ws.read("CMakeLists.txt").replace(" 1.2 ", " ")})
    ws.run("cmake", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}")
    ws.run("cmake", "--build", "out", "--target", "core")
    command = 'eval "g++ user.cc $(pkg-config --cflags --libs core inline) -o core"'
    ws.run("sh", "-c", command, PKG_CONFIG_PATH=f"{prefix}/lib/pkgconfig")
    assert ws.run("./core").stdout == ws.run("out/core").stdout == "1111 7 3 a b"


def test_a_c_library_is_found_by_upstreams_names_and_is_uninstalled(bws):
    ws, prefix = bws, bws.home / "a prefix"
    installs.copy_case(ws, "c_library_with_upstream_names")
    ws.write({prefix / "lib/other": ""})
    ws.bzconf("install", "--prefix", prefix)
    links = {path.name: os.readlink(path) for path in prefix.glob("lib/*") if path.is_symlink()}
    assert links == {
        "libversioned.so": "libversioned.so.2",
        "libversioned.so.2": "libversioned.so.2.7.1",
    }

    become_its_user(ws)
    ws.run(prefix / "bin/tool", code=3)
    ws.env |= {"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}
    assert ws.run("pkg-config", "--modversion", "libcares").stdout == "1.34.5\n"
    flags = ws.run("pkg-config", "--cflags", "--libs", "libcares", "no_headers", "versioned").stdout
    assert "stdc++" not in flags and "rpath" not in flags
    ws.run("sh", "-c", f"gcc user.c -o by_pc {flags}")
    ws.run("cmake", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}")
    ws.run("cmake", "--build", "out")
    by_pc = ws.run("./by_pc", LD_LIBRARY_PATH=f"{prefix}/lib").stdout
    assert by_pc == ws.run("out/user").stdout == "[a $<1:b> #c;d 10 322"
    assert "[libversioned.so.2]" in ws.run("readelf", "-d", "out/user").stdout

    assert "name the project" in ws.bzconf("uninstall", "--prefix", prefix, code=2).stderr
    assert "Removed: lib/libares.a\n" in ws.bzconf("uninstall", "--prefix", prefix, "c-ares").stdout
    assert sorted(prefix.rglob("*")) == [prefix / "lib", prefix / "lib/other"]


@pytest.fixture
def project(bws):
    installs.copy_case(bws, "program_with_runfiles")
    bws.write({"tables/deep/größe b.txt": "b"})
    installs.library(bws.root / "vendor", "vendor", 3)
    return bws


def install(ws, section, *arguments, code=0, **env):
    ws.write({"bzconf.yaml": f"{HEAD}install: {section}"})
    arguments = arguments or ("--prefix", ws.home / "prefix")
    return ws.bzconf("install", *arguments, code=code, **env)


def test_a_program_keeps_its_libraries_and_runfiles_and_data_keeps_its_paths(project):
    ws, stage = project, project.home / "stage"
    section = "{bin: //:other_name, share/app: [//tables, //:made, //tables:deep/run.sh]}"
    said = json.loads(
        install(ws, section, "--prefix=/opt/a", "--dry-run", "--json", DESTDIR=str(stage)).stdout
    )
    assert said["prefix"] == f"{stage}/opt/a" and not stage.exists()
    assert said["needs"]["cpu"] == "baseline" and said["bundled"] == {}

    install(ws, section, "--strip", "--prefix=/opt/a", DESTDIR=str(stage))
    found = files_in(stage / "opt/a")
    assert set(found) == {file["path"] for file in said["files"]}
    modes = {name: path.stat().st_mode & 0o777 for name, path in found.items() if "share/" in name}
    assert modes == {
        "share/app/a.txt": 0o644,
        "share/app/deep/größe b.txt": 0o644,
        "share/app/made.txt": 0o644,
        "share/app/run.sh": 0o755,
    }
    assert ".symtab" not in ws.run("readelf", "-S", found["bin/app"]).stdout
    assert (
        "(RUNPATH)            Library runpath: [$ORIGIN/../lib]"
        in ws.run("readelf", "-d", found["bin/app"]).stdout
    )

    ws.write({"tables/a.txt": "new"})
    again = install(ws, section, "--strip", "--prefix=/opt/a", DESTDIR=str(stage)).stdout
    assert again.count("Installed: ") == 1 and found["share/app/a.txt"].read_text() == "new"
    assert_names_nothing_of_the_build(ws, stage)
    assert not (stage / "opt/a/share/bzconf").exists()  # A packager gets no file of bzconf's.
    listed = ws.plan("uninstall", "--prefix=/opt/a", "--dry-run", DESTDIR=str(stage))
    assert set(listed["removed"]) == set(found)
    remove_workspace(ws)
    assert ws.run(stage.rename(ws.home / "moved") / "opt/a/bin/app").stdout == "23 rows"


@pytest.mark.parametrize(
    ("section", "code", "words"),
    [
        ("{share: //tables, bin: //:broken}", 1, "Bazel could not build"),
        (
            "{share: [//tables], share/a.txt: [//:made]}",
            2,
            "//tables:tables and //:made both have the destination share/a.txt",
        ),
        ("{lib: //:with_data}", 1, "has the runfile data/table.txt"),
        ("{share: //:empty}", 1, "//:empty has no files"),
        ("{share: {target: //:made, cmake: made}}", 2, "//:made is no library"),
    ],
)
def test_what_cannot_be_installed_is_refused_and_nothing_is_written(project, section, code, words):
    done = install(project, section, code=code)
    assert words in done.stderr and "Nothing was installed." in done.stderr
    assert not (project.home / "prefix").exists()


def test_a_failed_copy_and_a_link_out_of_the_prefix_leave_the_old_files(project):
    ws, prefix = project, project.home / "prefix"
    install(ws, "{share: //tables}")
    before = {name: path.read_bytes() for name, path in files_in(prefix).items()}
    ws.write({"tables/a.txt": "new", "tables/new/z.txt": "z" * 3_000_000})
    done = ws.bzconf("install", "--prefix", prefix, code=1, prefix=("prlimit", "--fsize=2000000"))
    assert "File too large" in done.stderr
    assert {name: path.read_bytes() for name, path in files_in(prefix).items()} == before

    (prefix / "share/new").symlink_to(ws.system)
    assert "outside the prefix" in install(ws, "{share: //tables}", code=1).stderr
    assert not os.listdir(ws.system)


def test_a_library_of_another_module_has_that_modules_version(bws):
    build = RULES + PUBLIC + 'cc_library(name = "other", hdrs = ["other.h"])'
    libraries.library(bws, "other", version="3.1", files={"BUILD": build, "other.h": ""})
    libraries.depend_on(bws, "other")
    install(bws, "{lib: '@other//:other'}")
    folder = bws.home / "prefix/lib/pkgconfig"
    assert bws.run("pkg-config", "--modversion", "other", PKG_CONFIG_PATH=folder).stdout == "3.1\n"


def test_a_bundle_starts_from_its_archive_once_the_private_prefix_is_gone(bws, cuda_13):
    ws, private = bws, bws.home / "private"
    installs.library(private, "cuda", 0, soname="libcuda.so.1")  # It stands for the driver's.
    installs.library(private, "inner", 30, soname="libinner.so.4", needs=(private, "cuda"))
    installs.described(private, "outer", 4, needs=(private, "inner"))
    installs.copy_case(ws, "bundled_cuda_program")
    ws.bzconf("--cuda-path", cuda_13, f"--with=outer={private}")

    ws.bzconf("install", "--prefix", ws.home / "plain")
    assert ws.run(ws.home / "plain/bin/app").stdout == "3 34 1"
    assert set(files_in(ws.home / "plain")) == {"bin/app"}

    done = ws.bzconf("install", "--bundle", "--archive", ws.home / "a.tar.gz")
    assert f"lib/bzconf.libs/libinner.so.4, from {private}/lib/libinner.so.4" in done.stdout
    assert "an NVIDIA GPU (8.0 or later)" in done.stdout and "warning" not in done.stderr
    ws.bzconf("install", "--bundle", "--archive", ws.home / "b.tgz")
    assert (ws.home / "a.tar.gz").read_bytes() == (ws.home / "b.tgz").read_bytes()

    driver = (private / "lib/libcuda.so.1").rename(ws.system / "libcuda.so.1")
    shutil.rmtree(private)
    remove_workspace(ws)
    with tarfile.open(ws.home / "a.tar.gz") as archive:
        archive.extractall(ws.root)
    assert os.listdir(ws.root / "lib") == ["bzconf.libs"]  # They hide no library of the system.
    assert sorted(os.listdir(ws.root / "lib/bzconf.libs")) == [
        "libcudart.so.13",
        "libgomp.so.1",
        "libinner.so.4",
        "libouter.so",
    ]
    env = {"LD_LIBRARY_PATH": str(driver.parent)}
    assert ws.run("bin/app", **env).stdout == "3 34 1"
    assert ws.run("ldd", "bin/app", **env).stdout.count(f"=> {ws.root}/bin/../lib/") == 4
    for file in ws.plan("audit", "bin/app", *ws.root.glob("lib/*/libouter*"), **env)["files"]:
        assert [path[:7] for path in file["run_paths"]] == ["$ORIGIN"]


def test_a_profile_is_installed_for_another_cpu_family_and_is_not_saved(project):
    ws = project
    ws.append(
        "BUILD",
        'cc_binary(name = "small", srcs = ["small.cc"], linkstatic = False, deps = [":part"])',
    )
    ws.write({"small.cc": "int Part();\nint main() { return Part(); }"})
    ws.write({"bzconf.yaml": HEAD + "profiles: {arm: {cpu: aarch64}}\ninstall: {bin: //:small}"})
    done = ws.bzconf("install", "--profile=arm", "--bundle", "--strip", "--prefix", ws.home / "arm")
    assert "It needs any aarch64 CPU" in done.stdout and not (ws.root / ".bzconf/bazelrc").exists()
    ws.run("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", ws.home / "arm/bin/small", code=20)
