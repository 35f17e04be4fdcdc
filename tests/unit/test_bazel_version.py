"""Which Bazel will run, by Bazelisk's grammar and its order of sources."""

import pytest

from bzconf.machine.host import Host
from bzconf.workspace import bazel_version

pytestmark = pytest.mark.quick


def version(ws, files, **env):
    ws.script("bazelisk", "exit 1")  # Asking it could start a download.
    ws.write(files)
    found = bazel_version.detect(Host({"PATH": str(ws.bin), "HOME": str(ws.home), **env}), ws.root)
    return found.version and str(found.version)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("buildbuddy-io/5.0.321\n8.7.0\n", "8.7.0"),
        ("myfork/7.4.1", "7.4.1"),
        ("3f1c5a0e9b7d4c2a8e6f0b1d3c5a7e9f2b4d6c8a", None),
        ("8.x", "8"),
        ("8.*", "8"),
        ("9.0.0rc3", "9.0.0"),
        ("10.0.0-pre.20260101.1", "10.0.0"),
        ("latest-1", None),
        ("last_green", None),
        ("/opt/5.0/bazel", None),
        ("\ufeff7.7.1\r\n", "7.7.1"),
    ],
)
def test_each_form_of_bazelversion(ws, text, expected):
    assert version(ws, {".bazelversion": text}) == expected


def test_the_order_of_sources(ws):
    assert version(ws, {}, USE_BAZEL_FALLBACK_VERSION="warn:6.1.0") == "6.1.0"
    assert version(ws, {".bazelversion": "6.2.0"}, USE_BAZEL_FALLBACK_VERSION="6.1.0") == "6.2.0"
    assert version(ws, {"../home/.bazeliskrc": "USE_BAZEL_VERSION=6.3.0"}) == "6.3.0"
    assert version(ws, {".bazeliskrc": "# Ours.\nUSE_BAZEL_VERSION=6.4.0"}) == "6.4.0"
    assert version(ws, {}, USE_BAZEL_VERSION="6.5.0") == "6.5.0"


@pytest.mark.parametrize(
    ("pin", "has", "lacks"),
    [
        ("7.0.2", "--local_ram_resources", "--local_resources"),
        ("7.1.0", "--local_resources", "--local_ram_resources"),
        ("8.x", "fallback_for_remote_cache", "--local_ram_resources"),
    ],
)
def test_flags_follow_the_version(cpu_ws, pin, has, lacks):
    cpu_ws.write({".bazelversion": pin})
    diff = cpu_ws.bzconf("--dry-run", "--remote-cache=grpc://127.0.0.1:1").stdout
    assert has in diff and lacks not in diff


def test_a_password_needs_a_bazel_with_credential_helpers(cpu_ws):
    cpu_ws.write({".bazelversion": "6.2.1", "WORKSPACE": ""})
    assert "6.3" in cpu_ws.bzconf("--remote-cache=http://a:b@127.0.0.1:1", code=1).stderr
