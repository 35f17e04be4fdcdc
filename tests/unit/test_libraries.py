"""The logic by which a library's description becomes flags, with no compiler."""

import pytest

from bzconf.base.version import Requirement, Version
from bzconf.libraries import from_flags, linking, names, prefix
from bzconf.libraries.dependency import Dependency, NotFound
from bzconf.libraries.resolve import Inquiry, resolve
from bzconf.libraries.search import install_root
from bzconf.toolchain.program import Program, Verdict

pytestmark = pytest.mark.quick


def test_a_folder_with_a_space_stays_one_word_although_the_tool_did_not_quote_it(tmp_path):
    (tmp_path / "a b").mkdir()
    assert from_flags.split(f"-I{tmp_path}/a b -lz 'x y'") == [f"-I{tmp_path}/a b", "-lz", "x y"]


def test_each_flag_is_grouped_with_its_value():
    words = ["-D", "A", "-include", "/a.h", "--imacros=/b.h", "-O2"]
    assert from_flags.grouped(words) == [
        ("-DA",),
        ("-include", "/a.h"),
        ("-imacros", "/b.h"),
        ("-O2",),
    ]


@pytest.mark.parametrize("path", ["/a/libz.so.1.2", "libz.1.dylib", "libz.a", "libz.tbd"])
def test_a_librarys_name_is_that_of_its_file_without_version_or_kind(path):
    assert linking.stem(path) == "z"


def test_only_a_folder_that_the_loader_does_not_search_gets_a_run_path():
    flags = linking.run_path_flags(["/usr/lib/x86_64-linux-gnu", "/opt/a,b/lib"], "linux")
    assert flags[:4] == ["-Xlinker", "-rpath", "-Xlinker", "/opt/a,b/lib"]
    assert not any("/usr" in flag for flag in flags)


@pytest.mark.parametrize("folder", ["lib", "lib64", "include", "lib/x86_64-linux-gnu", ""])
def test_a_part_of_a_prefix_stands_for_the_prefix(tmp_path, folder):
    assert install_root(tmp_path / folder) == tmp_path


@pytest.mark.parametrize(("name", "best"), [("curl", "libcurl"), ("ZLIB", "zlib"), ("png", None)])
def test_a_name_finds_its_makers_spelling(name, best):
    assert names.best(name, ["libcurl", "zlib", "curlpp"]) == best


@pytest.mark.parametrize(
    "text",
    [
        '#define A_VERSION "1.2.3"',
        "#define A_VERSION_MAJOR 1\n#define A_MINOR 2\n#define A_PATCH (3)",
    ],
)
def test_a_header_tells_its_version(tmp_path, text):
    (tmp_path / "a.h").write_text(text)
    assert prefix.version_in([tmp_path / "a.h"], "a") == (1, 2, 3)


def test_the_first_candidate_that_has_the_version_and_passes_is_taken(monkeypatch):
    def finder(search):
        yield NotFound("nothing is in /a", missing_tool="cmake")
        for place, version in (("old", "1"), ("unversioned", ""), ("broken", "2"), ("good", "3")):
            yield Dependency("x", Version.find(version), location=place)
        raise AssertionError("the search went on after a success")

    def prove(programs):
        return [Verdict("good" in one.files, "link", "no symbol") for one in programs]

    monkeypatch.setattr("bzconf.libraries.pinning.stray", lambda *arguments: None)
    monkeypatch.setattr("bzconf.libraries.in_environment.admitted", lambda _, found: found)
    monkeypatch.setattr("bzconf.libraries.from_flags.with_headers_read", lambda _, found, __: found)
    inquiry = Inquiry(
        None, [finder], lambda one: [Program({one.location: ""})], Requirement.parse(">=2"), ()
    )
    result = resolve({"x": inquiry}, prove)["x"]
    assert (result.dependency.location, result.refused.location) == ("good", "broken")
    assert len(result.misses) == 4 and result.broken == result.misses[3:]
    assert result.missing_tool == "cmake"
