"""The options for jobs, caches and remote execution."""

from bzconf.answers.option import Option
from bzconf.engine.declaration import Declaration, KnownFailure
from bzconf.features.execution import remote

DECLARATION = Declaration(
    options=(
        Option(
            "jobs",
            "int",
            "How many actions Bazel runs at once.",
            default_help="from the CPUs and memory that this machine or container allows",
            bounds=(1, 5000),
        ),
        Option("disk-cache", "path", "A folder in which Bazel caches results.", metavar="DIR"),
        Option(
            "remote-cache",
            "string",
            "A shared cache: an http(s)://, grpc(s)://, gs:// or s3:// URL.",
            metavar="URL",
            tidy=lambda text, _: remote.checked(text, remote.CACHE_SCHEMES),
            is_url=True,
        ),
        Option(
            "remote-executor",
            "string",
            "A remote execution service: a grpc(s):// URL.",
            metavar="URL",
            tidy=lambda text, _: remote.checked(text, remote.EXECUTOR_SCHEMES),
            is_url=True,
        ),
    ),
    failures=(
        KnownFailure(
            r"Killed signal terminated|command: Killed|signal 9|\(Exit 137\)|out of memory"
            r"|virtual memory exhausted",
            "a compiler was killed, most likely for lack of memory.",
            "run fewer at once with `bzconf --jobs N`, or give the build more memory.",
        ),
        KnownFailure(
            "No space left on device", "the disk is full.", "free some room, as with `bazel clean`."
        ),
    ),
)
