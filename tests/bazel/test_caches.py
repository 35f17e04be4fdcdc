"""Shared caches, against a real nginx on loopback."""

import base64
import subprocess
import time

import pytest

from devenv.workspace import free_port
from sampling import beyond_ci

TARGET = "//examples/simd:sum"
NGINX = """
daemon off; master_process off; pid {0}/pid; error_log {0}/error.log;
events {{}}
http {{
  access_log {0}/access.log; client_body_temp_path {0}/body; proxy_temp_path {0}/body;
  fastcgi_temp_path {0}/body; uwsgi_temp_path {0}/body; scgi_temp_path {0}/body;
  server {{
    listen 127.0.0.1:{1}; root {0}/store;
    dav_methods PUT; create_full_put_path on; client_max_body_size 0;
    location /private {{ auth_basic cache; auth_basic_user_file {0}/users; }}
  }}
}}
"""


@pytest.fixture
def nginx(tmp_path):
    port = free_port()
    (tmp_path / "users").write_text("ci:{PLAIN}s3cr@t\n")
    (tmp_path / "nginx.conf").write_text(NGINX.format(tmp_path, port))
    argv = ["/usr/sbin/nginx", "-e", tmp_path / "error.log", "-c", tmp_path / "nginx.conf"]
    with subprocess.Popen(argv) as server:
        while not (tmp_path / "pid").exists():
            assert server.poll() is None
            time.sleep(0.05)
        yield f"127.0.0.1:{port}"
        server.terminate()


def build(ws, *options):
    """Where the actions of a clean build ran."""
    ws.bzconf("--no-cuda", *options)
    ws.bazel("clean")
    actions = ws.plan("build", TARGET)["results"][0]["actions"]
    return {
        "cached": actions.get("remote cache hit", 0) + actions.get("disk cache hit", 0),
        "ran": sum(n for kind, n in actions.items() if "sandbox" in kind or kind == "local"),
    }


def test_alike_checkouts_share_and_different_ones_do_not(with_bazel, nginx):
    first, second = with_bazel(), with_bazel("7", "elsewhere")
    second.env |= {"USER": "someone-else", "PATH": second.env["PATH"] + ":/opt/theirs"}
    cache = f"--remote-cache=http://{nginx}"
    for ws in (first, second):
        ws.add_examples()
    assert build(first, cache, "--cpu=avx", "--cc=gcc") == {"cached": 0, "ran": 4}
    assert build(second, cache, "--cpu=avx", "--cc=gcc") == {"cached": 4, "ran": 0}
    assert build(second, "--cpu=avx2") == {"cached": 0, "ran": 4}
    # With lld, which clang has here, Bazel links the library's objects and makes no archive.
    assert build(second, "--cpu=avx", "--cc=clang-19") == {"cached": 0, "ran": 3}


@pytest.mark.parametrize("flavour", [beyond_ci("6"), "7"])
def test_a_credential_is_used_but_never_shown(with_bazel, nginx, tmp_path, flavour):
    ws = with_bazel(flavour)
    ws.add_examples()
    cache = f"--remote-cache=http://ci:s3cr%40t@{nginx}/private"
    shown = [ws.bzconf("--no-cuda", cache, "--dry-run")]
    build(ws, cache)
    assert build(ws)["ran"] == 0
    assert " ci " in (tmp_path / "access.log").read_text()
    shown += [
        ws.bzconf("explain"),
        ws.bzconf("doctor", code=None),
        ws.bzconf("build", "--announce_rc", TARGET),
        ws.bzconf(cache.replace("private", "other"), "--json"),
        ws.bzconf(cache.replace("http", "htp"), code=2),
        ws.bzconf(cache.replace("cache", "cach"), code=2),
    ]
    texts = [done.stdout + done.stderr for done in shown]
    texts += [
        ws.read(f".bzconf/{name}") for name in ("bazelrc", "config.log", "stamp", "last-run.json")
    ]
    for secret in ("s3cr", base64.b64encode(b"ci:s3cr@t").decode()):
        assert not [text for text in texts if secret in text]
    for name in ("answers.yaml", "credential-helper"):
        assert not (ws.root / ".bzconf" / name).stat().st_mode & 0o077


@pytest.mark.parametrize("flavour", ["6", "7", "9"])
@pytest.mark.parametrize("scheme", ["http", "grpc"])
def test_a_dead_cache_does_not_fail_a_build(with_bazel, flavour, scheme):
    ws = with_bazel(flavour)
    ws.write({"BUILD": f'genrule(name = "g", outs = ["g.txt"], cmd = "echo {scheme} > $@")'})
    ws.bzconf("--no-cuda", f"--remote-cache={scheme}://127.0.0.1:{free_port()}")
    ws.bazel("build", "//:g", "--remote_retries=1")
    assert ws.read("bazel-bin/g.txt") == f"{scheme}\n"


@pytest.mark.parametrize(
    ("version", "has_flag", "warns"),
    [("7.7.1", False, False), ("8.5.0", False, True), ("8.5.1", True, False)],
)
def test_the_cache_fallback_follows_bazels_version(cpu_ws, version, has_flag, warns):
    cpu_ws.script("bazel", f"echo bazel {version}")
    done = cpu_ws.bzconf(f"--remote-cache=grpc://127.0.0.1:{free_port()}")
    assert ("fallback_for_remote_cache" in cpu_ws.read(".bzconf/bazelrc")) == has_flag
    assert ("8.5.1 and later" in " ".join(done.stderr.split())) == warns


def test_a_disk_cache_serves_a_clean_build(bws, tmp_path):
    bws.add_examples()
    assert build(bws, "--disk-cache", tmp_path / "my cache")["ran"] == 4
    assert build(bws) == {"cached": 4, "ran": 0}
