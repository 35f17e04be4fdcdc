"""How the build runs: jobs, memory, caches and remote execution."""

import base64
from collections.abc import Iterator

from bzconf.errors import Impossible
from bzconf.model import remote
from bzconf.model.version import Version
from bzconf.plan.records import Line
from bzconf.plan.request import Request
from bzconf.plan.selection import Selection
from bzconf.workspace import CREDENTIAL_HELPER

_SHARE_OF_MEMORY = 0.75  # Bazel's own server needs the rest.
_CACHE_FALLBACK_SINCE = Version((8, 5, 1))
MEGABYTES_PER_JOB = {"C++": 1024, "CUDA": 2048}


def jobs(request: Request, cuda: bool) -> tuple[int, str]:
    """The number of jobs, and the reason for it."""
    stated, (cpus, memory) = request.sheet["jobs"], request.facts.resources
    if isinstance(stated.value, int):
        return stated.value, stated.source
    kind = "CUDA" if cuda else "C++"
    fit = max(1, int(memory * _SHARE_OF_MEMORY) // MEGABYTES_PER_JOB[kind]) if memory else cpus
    if fit < cpus:
        return fit, f"{memory} MB of memory, at {MEGABYTES_PER_JOB[kind]} MB for a {kind} compile"
    return cpus, f"the {cpus} CPUs that this process may use"


def lines(selection: Selection, request: Request) -> Iterator[Line]:
    yield from _resource_lines(request, selection.cuda_on)
    yield from _sharing_lines(request)
    tools = [compiler.path for compiler in selection.compilers]
    tools += [selection.cuda.toolkit.root] if selection.cuda else []
    tools += [request.workspace] * any(
        compiler.has_awkward_path for compiler in selection.compilers
    )
    if request.facts.machine.os == "linux" and any(path.startswith("/tmp/") for path in tools):
        reason = "A tool is in /tmp, which the sandbox would hide."
        yield Line(("--sandbox_add_mount_pair=/tmp",), reason, "cc")


def _resource_lines(request: Request, cuda: bool) -> Iterator[Line]:
    count, why = jobs(request, cuda)
    stated = request.sheet.stated("jobs")
    if stated or not request.sheet.text("remote-executor"):
        yield Line(
            (f"--jobs={count}",),
            "As many jobs as were asked for." if stated else f"From {why}.",
            "jobs",
        )
    if request.bazel is None:
        return
    old = request.bazel < 7
    cpus = (
        count
        if stated and not request.sheet.text("remote-executor")
        else request.facts.resources.cpus
    )
    flags = [f"--local_cpu_resources={cpus}" if old else f"--local_resources=cpu={cpus}"]
    if memory := int((request.facts.resources.memory_mb or 0) * _SHARE_OF_MEMORY):
        flags += [
            f"--local_ram_resources={memory}" if old else f"--local_resources=memory={memory}"
        ]
    yield Line(tuple(flags), "What actions may use here, within any container's limits.", "jobs")


def _sharing_lines(request: Request) -> Iterator[Line]:
    sheet = request.sheet
    if not request.shares_results:
        return
    yield Line(
        ("--incompatible_strict_action_env",),
        "Keep each user's PATH out of the cache keys, so that machines that are alike share.",
        next(n for n in ("remote-executor", "remote-cache", "disk-cache") if sheet.text(n)),
    )
    if folder := sheet.text("disk-cache"):
        yield Line((f"--disk_cache={folder}",), "Keep results in a folder.", "disk-cache")
    services = _services(request)
    for name, service in services.items():
        flags = [f"--{name.replace('-', '_')}={service.url}"]
        flags += ["--google_default_credentials"] * (
            service.scheme == "gs" and request.facts.google_credentials
        )
        if service.credential:
            flags.append(f"--credential_helper={service.host}=%workspace%/{CREDENTIAL_HELPER}")
        yield Line(tuple(flags), f"Use a {name.replace('-', ' ')}.", name)
    if services:
        flags = ["--remote_local_fallback"]
        if (request.facts.bazel.version or ()) >= _CACHE_FALLBACK_SINCE:
            flags.append("--incompatible_remote_local_fallback_for_remote_cache")
        yield Line(tuple(flags), "Build here when the service is down.", next(iter(services)))


def _services(request: Request) -> dict[str, remote.Remote]:
    names = [name for name in ("remote-cache", "remote-executor") if request.sheet.text(name)]
    services = {name: remote.parse(request.sheet.text(name)) for name in names}
    if len(services) == 2 and not services["remote-cache"].scheme.startswith("grpc"):
        raise Impossible(
            "Bazel cannot combine a remote executor with a cache that is not gRPC.",
            "pass --unset remote-cache: the executor has a cache of its own.",
        )
    return services


def credentials(request: Request) -> dict[str, str]:
    """The Authorization header for each host. In a flag, Bazel would print and log it."""
    return {
        service.host: "Basic " + base64.b64encode(service.credential.encode()).decode()
        for service in _services(request).values()
        if service.credential
    }


def warnings(request: Request) -> Iterator[str]:
    schemes = {service.scheme for service in _services(request).values()}
    version = request.facts.bazel.version or ()
    if schemes.intersection(remote.EXECUTOR_SCHEMES) and (8,) <= version < _CACHE_FALLBACK_SINCE:
        yield (
            f"Bazel {version} fails a build when a gRPC cache is down; "
            f"{_CACHE_FALLBACK_SINCE} and later build without it."
        )
    if "s3" in schemes:
        yield "Bazel does not sign S3 requests: the bucket's policy must admit this machine."
    if "gs" in schemes and not request.facts.google_credentials:
        yield (
            "no Google credentials were found, so the bucket is read anonymously; run "
            "`gcloud auth application-default login`, then configure again."
        )
