"""The rc lines of caches and remote executors, and their credentials."""

import base64
import json
import os
from collections.abc import Iterator
from pathlib import Path

from bzconf.base.errors import Impossible
from bzconf.base.paths import CREDENTIAL_HELPER
from bzconf.base.render import render
from bzconf.engine.records import Line
from bzconf.engine.request import Request
from bzconf.features.execution import remote
from bzconf.machine.host import Host
from bzconf.state.files import File, Files

_CACHE_FALLBACK_SINCE = (8, 5, 1)


def check(request: Request) -> None:
    answers, bazel = request.answers, request.facts.bazel
    if (folder := answers.text("disk-cache")) and not _can_write(Path(folder)):
        cause = f"{folder}{answers.source_note('disk-cache')} is no folder that you can write."
        raise Impossible(cause, "choose another for --disk-cache.")
    theirs = None if folder else request.given.last("disk_cache")
    if theirs and theirs.value not in ("", "true", "false"):
        path = os.path.expanduser(theirs.value.replace("%workspace%", "."))
        if not _can_write(request.workspace / path):
            raise Impossible(f"{theirs.cited} is no folder that you can write.", "choose another.")
    services = _services(request)
    if len(services) == 2 and not services["remote-cache"].scheme.startswith("grpc"):
        raise Impossible(
            "Bazel cannot combine a remote executor with a cache that is not gRPC.",
            "pass --unset remote-cache: the executor has a cache of its own.",
        )
    has_credential = any(service.credential for service in services.values())
    if has_credential and request.host.os == "windows":
        raise Impossible(
            "a password in a URL reaches Bazel through a shell script, which Windows cannot run.",
            "keep the password in the file that the variable NETRC names.",
        )
    if has_credential and bazel.version and not bazel.is_at_least(6, 3):
        raise Impossible(
            f"Bazel {bazel.version} has no --credential_helper, which a URL's password needs.",
            "use Bazel 6.3 or later, or keep the password in ~/.netrc.",
        )


def _can_write(folder: Path) -> bool:
    """Whether `folder` can be written, or made."""
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    return nearest.is_dir() and os.access(nearest, os.W_OK)


def _services(request: Request) -> dict[str, remote.Remote]:
    names = [name for name in ("remote-cache", "remote-executor") if request.answers.text(name)]
    return {name: remote.parse(request.answers.text(name)) for name in names}


def _has_google_credentials(host: Host) -> bool:
    stated = host.variable("GOOGLE_APPLICATION_CREDENTIALS") or ""
    gcloud = Path(host.env.get("HOME", "/"), ".config/gcloud")
    return os.path.isfile(stated) or bool(host.glob("application_default_credentials.json", gcloud))


def lines(request: Request) -> Iterator[Line]:
    answers = request.answers
    used = [
        name for name in ("remote-executor", "remote-cache", "disk-cache") if answers.text(name)
    ]
    if used:
        reason = (
            "Keep each user's PATH out of the cache keys, so that machines that are alike share."
        )
        yield Line(("--incompatible_strict_action_env",), reason, used[0])
    if folder := answers.text("disk-cache"):
        flag = f"--disk_cache={folder}"
        yield Line((flag,), "Keep results in a folder.", "disk-cache", proved=False)
    services = _services(request)
    for name, service in services.items():
        flags = [f"--{name.replace('-', '_')}={service.url}"]
        if service.scheme == "gs" and _has_google_credentials(request.host):
            flags.append("--google_default_credentials")
        if service.credential:
            flags.append(f"--credential_helper={service.host}=%workspace%/{CREDENTIAL_HELPER}")
        yield Line(tuple(flags), f"Use a {name.replace('-', ' ')}.", name, proved=False)
    if services:
        flags = ["--remote_local_fallback"]
        if request.facts.bazel.is_at_least(*_CACHE_FALLBACK_SINCE):
            flags.append("--incompatible_remote_local_fallback_for_remote_cache")
        reason = "Build here when the service is down."
        yield Line(tuple(flags), reason, next(iter(services)), proved=False)


def files(request: Request) -> Files:
    """A script that gives each host's Authorization header. Bazel would print one in a flag."""
    answers = {}
    for service in _services(request).values():
        if service.credential:
            header = "Basic " + base64.b64encode(service.credential.encode()).decode()
            answers[service.host] = json.dumps({"headers": {"Authorization": [header]}})
    if not answers:
        return {}
    script = render("features/execution/templates/credential-helper", answers=answers)
    return {CREDENTIAL_HELPER: File.of(script, 0o700)}


def warnings(request: Request) -> Iterator[str]:
    schemes, bazel = (
        {service.scheme for service in _services(request).values()},
        request.facts.bazel,
    )
    lacks_fallback = bazel.is_at_least(8) and not bazel.is_at_least(*_CACHE_FALLBACK_SINCE)
    if lacks_fallback and schemes.intersection(remote.EXECUTOR_SCHEMES):
        yield (
            f"Bazel {bazel.version} fails a build when a gRPC cache is down; "
            "8.5.1 and later build without it."
        )
    if "s3" in schemes:
        yield "Bazel does not sign S3 requests: the bucket's policy must admit this machine."
    if "gs" in schemes and not _has_google_credentials(request.host):
        yield (
            "no Google credentials were found, so the bucket is read anonymously; run "
            "`gcloud auth application-default login`, then configure again."
        )
