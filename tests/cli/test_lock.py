"""`bzconf lock`, and what can go wrong in a fetch. A channel of tiny packages is served on loopback."""

import functools
import hashlib
import http.server
import io
import json
import os
import shutil
import subprocess
import tarfile
import threading

import pytest

from bzconf import features
from bzconf.environment import lock_file
from bzconf.workspace.project import loader
from devenv.workspace import BZCONF, CHECKOUT, free_port

NO_COMPILER = "has no C++ compiler"  # Said once the packages are installed, since they are empty.


class Channel:
    def __init__(self, folder):
        self.folder, self.index = folder / "conda-forge", {}
        self.asked, self.may_answer = threading.Event(), threading.Event()
        self.may_answer.set()
        for subdir in ("linux-64", "linux-aarch64"):
            self.add(f"gxx_impl_{subdir}", "14.1", subdir=subdir)
            self.add(f"sysroot_{subdir}", "2.28")
        for name, version in (("pkg-config", "1"), ("fmt", "11.0"), ("cuda-version", "12.9")):
            self.add(name, version)
        for name in ("cuda-nvcc-impl", "cuda-cudart-dev", "cudnn"):
            self.add(name, "12.9.1", ["cuda-version 12.9.*"])

    def add(self, name, version, depends=(), subdir="noarch"):
        record = {"name": name, "version": version, "build": "0", "build_number": 0}
        record |= {"depends": list(depends), "subdir": subdir}
        paths = [{"_path": f"share/{name}", "path_type": "hardlink"}]
        contents = {
            "info/index.json": json.dumps(record).encode(),
            "info/paths.json": json.dumps({"paths": paths, "paths_version": 1}).encode(),
            f"share/{name}": os.urandom(100_000),
        }
        file = self.folder / subdir / f"{name}-{version}-0.tar.bz2"
        file.parent.mkdir(parents=True, exist_ok=True)
        with tarfile.open(file, "w:bz2") as archive:
            for path, content in contents.items():
                entry = tarfile.TarInfo(path)
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
        record["sha256"] = hashlib.sha256(file.read_bytes()).hexdigest()
        self.index.setdefault(subdir, {})[file.name] = record
        (file.parent / "repodata.json").write_text(json.dumps({"packages": self.index[subdir]}))


@pytest.fixture
def channel(ws, tmp_path):
    channel = Channel(tmp_path / "served")

    class Handler(http.server.SimpleHTTPRequestHandler):
        def send_head(self):
            del self.headers["If-Modified-Since"]  # It counts in whole seconds.
            self.path = self.path.removeprefix("http://mirror.invalid")  # As a proxy gets it.
            if "/fmt-" in self.path:
                channel.asked.set()
                channel.may_answer.wait()
            return super().send_head()

    handler = functools.partial(Handler, directory=tmp_path / "served")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        channel.url = f"http://127.0.0.1:{server.server_port}"
        ws.env |= {"CONDA_CHANNEL_ALIAS": channel.url, "XDG_CACHE_HOME": str(tmp_path / "cache")}
        want(ws, "packages: [fmt >=11]")
        yield channel
        channel.may_answer.set()
        server.shutdown()


def want(ws, text):
    ws.write({"bzconf.yaml": f"uses: []\nenvironment: {{gcc: 14, {text}}}\n"})


def prefixes(tmp_path):
    return list(tmp_path.glob("cache/bzconf/environments/*/base"))


def names(packages):
    return {package.part_of_path("name") for package in packages}


def test_a_lock_has_both_platforms_keeps_cuda_apart_and_names_no_host(ws, channel):
    want(ws, "cuda: 12.9, packages: [fmt, cudnn]")
    assert not ws.bzconf("lock").stderr and "127.0.0.1" not in ws.read("bzconf.lock")
    platforms = lock_file.read(ws.root).platforms
    assert list(platforms) == ["linux-64", "linux-aarch64"]
    for platform, parts in platforms.items():
        tools = {f"gxx_impl_{platform}", f"sysroot_{platform}", "pkg-config"}
        assert names(parts["base"]) == {*tools, "fmt"}
        assert names(parts["cuda"]) == {
            "cuda-version",
            "cuda-nvcc-impl",
            "cuda-cudart-dev",
            "cudnn",
        }


def test_what_is_locked_stays_until_an_upgrade_and_a_stale_lock_stops_everything(ws, channel):
    assert "is missing" in ws.bzconf(code=1).stderr
    ws.bzconf("lock")
    ws.bzconf("lock", "--check")
    channel.add("fmt", "12.0")
    channel.add("zlib", "1.3", subdir="linux-64")
    want(ws, "packages: [fmt >=11, zlib]")
    ws.bzconf("lock", "--check", code=3)
    assert "run `bzconf lock`" in ws.bzconf(code=1).stderr
    assert "leaves linux-aarch64 out" in ws.bzconf("lock").stderr
    assert "/fmt-11.0-" in ws.read("bzconf.lock") and "/zlib-1.3-" in ws.read("bzconf.lock")
    assert "fmt: 11.0 -> 12.0" in ws.bzconf("lock", "--upgrade").stdout


def test_a_package_may_name_its_build(ws, channel):
    channel.add("fmt", "12.0")
    want(ws, "packages: [fmt=11=0*]")
    ws.bzconf("lock")
    assert "/fmt-11.0-0" in ws.read("bzconf.lock")
    want(ws, "packages: [fmt=11=other]")
    assert "cannot be solved" in ws.bzconf("lock", code=1).stderr


def test_an_unsolvable_environment_or_a_dead_mirror_changes_nothing(ws, channel, tmp_path):
    ws.bzconf("lock")
    before, dead = ws.read("bzconf.lock"), f"http://me:secret@127.0.0.1:{free_port()}"
    said = ws.bzconf(code=1, CONDA_CHANNEL_ALIAS=dead).stderr
    assert "check the network" in said and "secret" not in said and not prefixes(tmp_path)
    want(ws, "packages: [fmt >=99]")
    said = ws.bzconf("lock", code=1).stderr
    assert "cannot be solved for linux-64" in said and "fmt >=99" in said
    assert ws.read("bzconf.lock") == before and not (ws.root / ".bazelrc").exists()


def test_a_file_with_another_hash_is_refused(ws, channel, tmp_path):
    ws.bzconf("lock")
    channel.add("fmt", "11.0")
    said = ws.bzconf(code=1).stderr
    assert "not the one that bzconf.lock names" in said and "fmt-11.0" in said
    assert not prefixes(tmp_path)


def test_a_full_disk_is_named(ws, channel, tmp_path):
    ws.bzconf("lock")
    script = f'mount -t tmpfs -o size=200k none {tmp_path}/cache && exec "$@"'
    small = ("unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh")
    assert "make room in" in ws.bzconf(prefix=small, code=1).stderr


def test_a_kill_leaves_nothing_half_made_and_two_checkouts_fetch_once(ws, channel, tmp_path):
    ws.bzconf("lock")
    other = shutil.copytree(ws.root, tmp_path / "other")

    def start(root):
        return subprocess.Popen(BZCONF, cwd=root, env=ws.env, stderr=subprocess.PIPE, text=True)

    channel.may_answer.clear()
    with start(ws.root) as killed:
        assert channel.asked.wait(120)
        killed.kill()
    assert not prefixes(tmp_path)
    channel.asked.clear()
    with start(ws.root) as first:
        assert channel.asked.wait(120)
        with start(other) as second:
            assert "Waiting for another bzconf" in second.stderr.readline()
            channel.may_answer.set()
            fetching, waiting = first.stderr.read(), second.stderr.read()
    assert "] fmt, 0.1 MB" in fetching and "Installing" not in waiting
    assert NO_COMPILER in fetching and NO_COMPILER in waiting
    (prefix,) = prefixes(tmp_path)
    assert len(list(prefix.glob("share/*"))) == 4


@pytest.mark.parametrize(
    "settings",
    [
        {".condarc": "channel_alias: URL"},
        {".mambarc": "mirrored_channels: {conda-forge: [URL/conda-forge]}"},
        {".condarc": "channel_alias: http://mirror.invalid\nproxy_servers: {http: URL}"},
        {
            ".condarc": "custom_channels: {conda-forge: 'http://mirror.invalid'}",
            ".pixi/config.toml": '[mirrors]\n"http://mirror.invalid" = ["URL"]',
        },
    ],
    ids=["conda", "mamba", "proxy", "pixi"],
)
def test_the_users_mirror_and_proxy_are_honoured(ws, channel, settings):
    del ws.env["CONDA_CHANNEL_ALIAS"]
    ws.write({ws.home / name: text.replace("URL", channel.url) for name, text in settings.items()})
    ws.bzconf("lock")
    assert NO_COMPILER in ws.bzconf(code=1).stderr


def section(folder, text):
    (folder / "bzconf.yaml").write_text(f"environment: {text}\n")
    return loader.load(folder, features.builtins()).environment


@pytest.mark.quick
@pytest.mark.parametrize(
    "packages",
    ["[fmt >=11,<13, zlib]", "['zlib', 'fmt>=11,<13']", "'ZLIB, conda-forge::fmt >= 11 < 13'"],
)
def test_packages_mean_the_same_however_they_are_typed(tmp_path, packages):
    found = section(tmp_path, f"{{glibc: 2.30, gcc: '14.*', packages: {packages}}}")
    assert found == ("gcc", "14", "2.30", "", ("fmt >=11,<13", "zlib"))


@pytest.mark.quick
@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{gcc: 14, clang: 19}", "one compiler"),
        ("{gcc: newest}", "no version of gcc"),
        ("{glibc: 2.3}", "no glibc 2.3"),
        ("{packages: ['other::fmt']}", "no package of conda-forge's"),
        ("{pakages: [fmt]}", "did you mean packages"),
    ],
)
def test_a_wrong_section_is_refused_at_its_line(ws, text, words):
    ws.write({"bzconf.yaml": f"environment: {text}\n"})
    said = ws.bzconf("lock", code=2).stderr
    assert "bzconf.yaml:1" in said and words in said


@pytest.mark.quick
def test_a_lock_of_0_5_opens_whole_and_a_damaged_or_newer_one_does_not(ws):
    shutil.copytree(CHECKOUT / "tests/data/0.5/locked", ws.root, dirs_exist_ok=True)
    text, found = ws.read("bzconf.lock"), lock_file.read(ws.root)
    assert found.text() == text
    assert {"fmt", "gxx_impl_linux-64"} < names(found.platforms["linux-64"]["base"])
    assert "cuda-nvcc-tools" in names(found.platforms["linux-64"]["cuda"])
    ws.write({"bzconf.lock": "\ufeff" + text.replace("\n", "\r\n")})
    ws.bzconf("lock", "--check")
    for damaged in (text[: text.index("    cuda:")], text.replace("/linux-64/", "/../", 1)):
        ws.write({"bzconf.lock": damaged})
        assert "the lock is damaged" in ws.bzconf(code=2).stderr
    ws.write({"bzconf.lock": text.replace("version: 1", "version: 2")})
    assert "upgrade bzconf" in ws.bzconf("lock", "--upgrade", code=1).stderr


@pytest.mark.quick
@pytest.mark.parametrize(
    ("project", "flags", "line"),
    [
        ('requires: {gcc: ">=15"}', ["--cc=gcc"], "{gcc: 15}"),
        ("", ["--cuda"], '{cuda: "12.9"}'),
        ("", ["--glibc=2.28", "--cc=gcc"], '{glibc: "2.28"}'),
    ],
)
def test_a_refusal_shows_the_lines_that_would_cure_it(ws, project, flags, line):
    ws.write({"bzconf.yaml": project})
    assert f"write `environment: {line}` in" in ws.bzconf(*flags, code=1).stderr


def test_a_toolkit_that_is_too_old_for_a_gpu_shows_them_too(ws, cuda_12_4):
    said = ws.bzconf("--cuda-path", cuda_12_4, "--cuda-archs=12.0", code=1).stderr
    assert 'write `environment: {cuda: "12.9"}` in' in said


@pytest.mark.quick
def test_a_folder_that_is_no_environment_is_refused(ws):
    assert "has no conda-meta" in ws.bzconf("--environment=.", code=1).stderr
    (ws.root / "conda-meta").mkdir()
    assert "install gxx_linux-64" in ws.bzconf("--environment=.", code=1).stderr
    assert "has no `environment`" in ws.bzconf("--environment=locked", code=1).stderr
