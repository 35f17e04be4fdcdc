"""Which install is taken, what is said of a missing one, and the flags that steer both."""

import json
import shutil
import sys

import pytest

import installs
from devenv import packages
from devenv.workspace import CHECKOUT


@pytest.fixture
def project(cpu_ws):
    def write(text):
        cpu_ws.write({"bzconf.yaml": text})
        cpu_ws.offer("none")
        return cpu_ws

    cpu_ws.env["BZCONF_CC"] = "gcc"
    return write


def where(plan, name):
    return plan["locations"][name]["library_dir"]


def test_every_missing_dependency_is_listed_with_where_it_was_sought_and_a_fix(project):
    ws = project(
        "dependencies:\n  nope:\n  zlib: {version: '>=99'}\n  tool: {program: no-tool, help: Ask IT.}\n"
        "  fmt: {target: 'fmt::wrong'}\n  bare: {header: bare.h}\n  numpy:\n  spare: {required: false}"
    )
    bare = ws.home / "venv"
    ws.run(sys.executable, "-m", "venv", "--without-pip", bare)
    said = ws.bzconf("--python", bare, code=1).stderr
    for part in (
        "dependencies nope, zlib, tool, fmt, bare, numpy are missing",
        "pkg-config has no nope.pc in /usr/",
        "CMake has no package nope below",
        "zlib.pc) is not >=99",
        "no program no-tool on PATH",
        "no target fmt::wrong, but has: fmt::fmt",
        "bare.h: No such file",
        f"numpy is not installed in {bare}/bin/python",
        "pass --with nope=PREFIX",
        "Ask IT;",
    ):
        assert part in said
    assert "spare" not in said and not (ws.root / ".bzconf/bazelrc").exists()


def test_with_and_without_are_saved_name_by_name(project):
    ws = project(
        "dependencies: {zlib: {required: false}, my-lib: {required: false}, blas: }\n"
        "profiles: {lean: {without: [zlib]}}"
    )

    def found(*arguments, **env):
        return [n for n, d in ws.plan(*arguments, **env)["dependencies"].items() if d["found"]]

    installs.describe(installs.library(ws.root / "here", "my_lib"), "my_lib")
    (ws.root / "here/lib/pkgconfig/my_lib.pc").rename(ws.root / "here/lib/pkgconfig/my-lib.pc")
    assert "my-lib is missing" in ws.bzconf("--with", "my_lib", code=1).stderr
    assert found("--with", "my-lib=here") == ["zlib", "my-lib", "blas"]
    assert found("--without", "zlib") == found() == ["my-lib", "blas"]
    assert str(ws.root) not in ws.read(".bzconf/answers.yaml")
    assert "turned off" in ws.bzconf("explain", "zlib").stdout
    assert "my-lib 1.2.3 (" in ws.bzconf("explain", "my-lib").stdout
    assert found(BZCONF_WITH="zlib") == ["zlib", "my-lib", "blas"]
    assert found("--profile", "lean") == found() == ["my-lib", "blas"]
    assert found("--unset", "my-lib", "--unset", "profile") == ["zlib", "blas"]
    for arguments, cause in (
        (["--with", "zlibb"], "did you mean zlib?"),
        (["--with", "zlib", "--without", "zlib"], "contradicts"),
        (["--without", "zlib=/usr"], "takes no prefix"),
        (["--without", "blas"], "the project requires blas"),
    ):
        assert cause in ws.bzconf(*arguments, code=2).stderr


@pytest.mark.parametrize("entry", ["", "{header: zlib.h, library: z}", "{cmake: ZLIB}"])
def test_a_stated_prefix_never_gives_way_to_the_system(project, entry):
    ws = project(f"dependencies:\n  zlib: {entry}")
    assert ws.plan()["dependencies"]["zlib"]["version"].startswith("1.")
    assert "correct the prefix of zlib" in ws.bzconf("--with", f"zlib={ws.home}", code=1).stderr


def test_the_first_install_that_has_the_version_and_works_is_taken(project):
    ws = project("dependencies: {one: '>=2', two: {cmake: two, version: '>=2'}}")
    old, broken, conda = (ws.home / name for name in ("old", "broken", "conda"))
    for prefix, version in ((old, "1.0"), (broken, "2.0"), (conda, "2.1")):
        installs.describe(installs.library(prefix, "one"), "one", version)
        installs.cmake_package(installs.library(prefix, "two"), "two", version)
    for name in ("one", "two"):
        (broken / f"include/{name}.h").write_text("#error damaged\n")
    plan = ws.plan(CMAKE_PREFIX_PATH=f"../home/old:{broken}", CONDA_PREFIX=str(conda))
    assert where(plan, "one") == where(plan, "two") == f"{conda}/lib"
    said = " ".join(ws.bzconf("explain", "one").stdout.split())
    assert "is not >=2" in said and "#error damaged" in said


def test_a_copied_prefix_an_archive_with_needs_and_pkgconf_alone_all_work(project):
    ws = project("dependencies: {outer: {symbol: outer, header: outer.h}}")
    prefix = installs.library(ws.home / "copy", "inner", static=True)
    installs.library(prefix, "outer", needs=(prefix, "inner"), static=True)
    installs.describe(prefix, "outer", more="Libs.private: -linner", stated_prefix="/opt/gone")
    for tool in ("gcc", "as", "ld", "ld.bfd", "ar", "pkgconf"):
        (ws.bin / tool).symlink_to(shutil.which(tool))
    plan = ws.plan("--with", f"outer={prefix}/lib", PATH=str(ws.bin))
    assert plan["locations"]["outer"]["library"] == "libouter.a"


def test_a_library_that_cannot_be_loaded_is_not_found(project):
    ws = project("dependencies: {outer: {library: outer}}")
    inner = installs.library(ws.home / "inner", "inner")
    prefix = installs.library(ws.home / "outer", "outer", needs=(inner, "inner"))
    assert "libinner.so" in ws.bzconf("--with", f"outer={prefix}", code=1).stderr

    # LD_LIBRARY_PATH shows where the rest is, even if Bazel hides it from the linker.
    ws.append(".bazelrc", "build --incompatible_strict_action_env\n")
    plan = ws.plan("--with", f"outer={prefix}", "--linker=bfd", LD_LIBRARY_PATH=f"{inner}/lib")
    assert plan["dependencies"]["outer"]["found"]


def test_a_cross_build_takes_no_library_of_this_machine(project):
    names = ("zlib", "spdlog", "mpi", "blas", "python", "ours", "archive", "theirs", "openmp")
    ws = project(
        "dependencies:\n  sorter: {program: sort}\n"
        + "".join(f"  {name}: {{required: false}}\n" for name in names)
    )
    prefix = ws.home / "prefix"
    installs.describe(installs.library(prefix, "ours"), "ours")
    installs.describe(installs.library(prefix, "archive", static=True), "archive")
    installs.describe(installs.library(prefix, "theirs", cc="aarch64-linux-gnu-gcc"), "theirs")
    plan = ws.plan("--cpu", "aarch64", PKG_CONFIG_PATH=f"{prefix}/lib/pkgconfig")
    assert [n for n, d in plan["dependencies"].items() if d["found"]] == [
        "sorter",
        "theirs",
        "openmp",
    ]
    assert "is for x86_64, not for aarch64" in " ".join(
        ws.bzconf("explain", "archive").stdout.split()
    )


def test_a_compiler_with_a_system_of_its_own_is_not_handed_usr_include(project, gcc_14):
    ws = project("dependencies: {fmt: {cmake: fmt}}")
    said = ws.bzconf(
        "--cc", gcc_14, CMAKE_PREFIX_PATH="/usr/lib/x86_64-linux-gnu/cmake/fmt", code=1
    ).stderr
    assert "its headers are in /usr/include" in said


def test_clang_with_no_runtime_has_no_openmp(project):
    ws = project("")
    ws.write({"bzconf.yaml": "dependencies: [openmp]"})
    assert "libomp-dev" in ws.bzconf("--cc=clang-14", code=1).stderr
    said = ws.bzconf("--cc=clang-19", "--copt=-fopenmp=libgomp", code=1).stderr
    assert "openmp is missing" in said


def test_the_reference_blas_serves_where_it_is_the_one_in_the_prefix(project):
    ws = project("dependencies: [blas, lapack]")
    (ws.home / "lib").mkdir()
    for name in ("blas", "lapack"):
        shutil.copy(f"/usr/lib/x86_64-linux-gnu/{name}/lib{name}.so.3", ws.home / "lib")
    plan = ws.plan(CONDA_PREFIX=str(ws.home))
    assert [plan["locations"][n]["library"] for n in ("blas", "lapack")] == [
        "libblas.so.3",
        "liblapack.so.3",
    ]


def test_the_python_is_the_active_environments_and_never_bzconfs_own(project):
    ws = project(
        "dependencies: [python]\nchecks: {have_py: {pkg-config: python3, header: Python.h}}"
    )
    ours, theirs = ws.home / ".bzconf-venv", ws.home / "theirs"
    for folder in (ours, theirs):
        ws.run(sys.executable, "-m", "venv", "--without-pip", folder)

    def python(*arguments, **env):
        return ws.plan(*arguments, **env)["locations"]["python"]

    assert python(PATH=f"{ours}/bin:/usr/bin")["program"] == "/usr/bin/python3"
    found = python(VIRTUAL_ENV=str(theirs))
    assert found["program"].startswith(str(theirs))
    links = {path.readlink() for path in (ws.root / ".bzconf").glob("*/include0")}
    assert {str(link) for link in links} == {found["include_dir"]}  # The check has the same.
    assert python("--with", f"python={theirs}")["program"].startswith(str(theirs))
    assert "is not in" in ws.bzconf("--python", "/usr/bin/python3", code=2).stderr
    ws.bzconf("--unset", "with")
    assert "fails as a Python" in ws.bzconf("--python", "/bin/true", code=1).stderr


def test_a_check_looks_in_a_prefix_in_a_dependency_and_in_the_toolkit(ws, cuda_13):
    prefix = installs.library(ws.home / "p", "foo")
    ws.write(
        {
            "bzconf.yaml": "dependencies: {foo: {header: foo.h, library: foo}}\nchecks:\n"
            "  has_foo: {header: foo.h, library: foo}\n"
            "  in_foo: {header: foo.h, symbol: foo, when: have_foo}\n"
            "  has_fp8: {header: cuda_fp8.h, when: cuda}\n"
        }
    )
    ws.offer("none")
    plan = ws.plan("--cuda-path", cuda_13, "--with", f"foo={prefix}", "--with", f"has_foo={prefix}")
    assert plan["checks"] == {"has_foo": True, "in_foo": True, "has_fp8": True}


def test_cudnn_is_held_to_a_version(ws, cuda_12_9):
    ws.write({"bzconf.yaml": "dependencies: {cudnn: {version: '>=10', when: cuda}}"})
    ws.offer("none")
    ws.env |= {"CONDA_PREFIX": str(packages.conda("cuda-libraries")), "BZCONF_CC": "gcc"}
    assert "is not >=10" in ws.bzconf("--cuda-path", cuda_12_9, code=1).stderr
    assert not ws.plan("--no-cuda")["dependencies"]["cudnn"]["found"]
    ws.write({"bzconf.yaml": "dependencies: [cudnn]"})
    assert "give the dependency `when: cuda`" in ws.bzconf(code=1).stderr


# The real frameworks for CUDA are gigabytes. This has what bzconf asks of one.
TORCH = """
import pathlib, types
with open(pathlib.Path(__file__).parents[2] / "imports", "a") as log: log.write("x")
__version__, version = "2.1.0", types.SimpleNamespace(cuda={cuda!r})
def compiled_with_cxx11_abi(): return False
"""
TORCH_HEADER = """#include <string>
namespace c10 { struct Device { Device(const std::string&); bool is_cpu() { return true; } }; }"""


def old_torch(ws, cuda):
    home = ws.home / "site/torch"
    files = {"__init__.py": TORCH.format(cuda=cuda), "include/torch/library.h": TORCH_HEADER}
    files["share/cmake/Torch/TorchConfig.cmake"] = "CXX_STANDARD 17"
    files["lib/a.cc"] = TORCH_HEADER + "c10::Device::Device(const std::string&) {}"
    ws.write({home / name: text for name, text in files.items()})
    ws.run(
        "g++",
        "-shared",
        "-fPIC",
        "-D_GLIBCXX_USE_CXX11_ABI=0",
        home / "lib/a.cc",
        "-o",
        home / "a.so",
    )
    for name in ("torch", "torch_cpu", "c10", "torch_python", "torch_cuda", "c10_cuda"):
        shutil.copy(home / "a.so", home / f"lib/lib{name}.so")
    ws.env["PYTHONPATH"] += f":{home.parent}"


def test_a_frameworks_standard_and_abi_reach_all_code_and_it_is_imported_once(project):
    ws = project("dependencies: [torch]")
    old_torch(ws, None)
    assert ws.plan()["cxx"] == "17"
    assert "--cxxopt=-D_GLIBCXX_USE_CXX11_ABI=0" in ws.read(".bzconf/bazelrc")
    ws.bzconf("--cpu", "baseline")
    ws.bzconf("explain", "torch")
    assert (ws.home / "imports").read_text() == "x"
    for flag, cause in (
        ("-std=c++14", "needs C++17"),
        ("-D_GLIBCXX_USE_CXX11_ABI=1", "ABI=0, against"),
    ):
        assert cause in ws.bzconf(f"--cxxopt={flag}", code=1).stderr


@pytest.mark.parametrize(("abi", "code"), [(0, 0), (1, 1)])
def test_beside_the_older_abi_a_cxx_library_must_have_it_too(project, abi, code):
    ws = project("dependencies: [torch, named]")
    old_torch(ws, None)
    header = "#include <string>\nstruct Named { std::string name; int age; };\nvoid fill(Named*);\n"
    prefix = installs.described(ws.home / "prefix", "named", header=header)
    ws.write({"a.cc": header + 'void fill(Named* n) { n->name = "a"; n->age = 1; }'})
    shared = ("-shared", "-fPIC", "-o", prefix / "lib/libnamed.so")
    ws.run("g++", f"-D_GLIBCXX_USE_CXX11_ABI={abi}", "a.cc", *shared)
    said = ws.bzconf(f"--with=named={prefix}", code=code).stderr
    assert ("libnamed.so has libstdc++'s newer ABI" in said) == bool(code)
    ws.write({prefix / "include/named.h": "void fill(struct Named*);\n"})
    ws.bzconf(f"--with=named={prefix}")


def test_the_toolkit_must_have_the_frameworks_major_version(ws, cuda_13, cuda_12_9):
    ws.write({"bzconf.yaml": "dependencies: [torch]"})
    ws.offer("none")
    old_torch(ws, "12.1")
    ws.env["PATH"] += f":{cuda_13}/bin"
    said = ws.bzconf("--cuda-path", cuda_13, code=1).stderr
    assert "torch was built with CUDA 12.1" in said
    assert ws.plan("--cuda", PATH=f"{ws.env['PATH']}:{cuda_12_9}/bin")["cuda"]["version"] == "12.9"


def test_a_repeat_starts_no_process(project):
    ws = project("dependencies: {zlib: , fmt: {cmake: fmt}, python: , nope: {required: false}}")
    ws.bzconf()
    log = ws.home / "started"
    # What a script named pkg-config lacks is sought in every run.
    for tool in ("cmake", "python3"):
        ws.script(tool, f'echo >> {log}; exec /usr/bin/{tool} "$@"')
    first = ws.plan()
    log.unlink()
    written = (ws.root / ".bzconf/config.log").stat().st_mtime_ns
    assert json.loads(ws.bzconf("--json").stdout) == first and not log.exists()
    assert (ws.root / ".bzconf/config.log").stat().st_mtime_ns == written


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("zlib: {verison: 1}", "did you mean version?"),
        ("zlib: {version: newest}", "not a version requirement"),
        ("zlib >= 1.2:", "cannot be the name"),
        ("a: {program: a, library: b}", "a program has no `library`"),
        ("a: {cflags-from: a-config | sed s/a/b/}", "no shell runs it"),
        ("a: {libs-from: 'a \"b'}", "unclosed quote"),
        ("a: {cmake: 'a;b'}", "no name for `cmake`"),
        ("a: {embed: true}", "only `python`"),
        ("a: {when: first}", "did you mean have_first?"),
        ("First:", "collides"),
        ("a: [1, 2]", "expected `name: value`"),
    ],
)
def test_a_malformed_entry_is_refused_with_its_line(ws, entry, cause):
    ws.write({"bzconf.yaml": f"dependencies:\n  first:\n  {entry}\n"})
    said = ws.bzconf("generate", code=2).stderr
    assert "bzconf.yaml:3: " in said and cause in said


def test_the_manuals_file_for_custom_operations_does_what_it_says(ws, cuda_12_9):
    text = (
        (CHECKOUT / "docs/migrating.md").read_text().rpartition("```yaml\n")[2].partition("```")[0]
    )
    assert len(text.splitlines()) < 25
    ws.write({"bzconf.yaml": text.replace("tensorflow", "torch")})
    ws.offer("none")
    old_torch(ws, None)
    assert ws.plan()["cpu"]["target"] == "avx"
    rc = ws.read(".bzconf/bazelrc")
    assert f"TF_HEADER_DIR={ws.home}/site/torch/include\n" in rc and "TF_NEED_CUDA" not in rc
    cudnn = f"{packages.conda('cuda-libraries')}/lib"
    ws.bzconf(TF_NEED_CUDA="1", CUDA_TOOLKIT_PATH=str(cuda_12_9), CUDNN_INSTALL_PATH=cudnn)
    rc = ws.read(".bzconf/bazelrc")
    for part in (
        f"TOOLKIT_PATH={cuda_12_9} ",
        f"INSTALL_PATH={cudnn}\n",
        "CUDNN_VERSION=9.",
        "VER=c++17",
    ):
        assert part in rc


def test_an_absent_library_of_the_toolkit_names_its_package(ws, cuda_13, cuda_12_9):
    ws.offer("none")
    ws.bzconf("--cuda-path", cuda_13, "--cc=gcc")
    assert "install the wheel nvidia-cufft" in ws.bzconf("explain", "cufft").stdout
    ws.append("bzconf.yaml", "dependencies: {cublas: , curand: '<10'}")
    said = ws.bzconf("--cuda-path", cuda_12_9, code=1).stderr
    assert "the conda package libcublas-dev" in said and "is not <10" in said
