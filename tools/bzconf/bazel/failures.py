"""Build failures whose cause and fix are known."""

import re

from bzconf.bazel.events import Events
from bzconf.rcfile.lint import Finding

_KNOWN = (
    (
        r"Killed signal terminated|command: Killed|signal 9|\(Exit 137\)|out of memory"
        r"|virtual memory exhausted",
        "a compiler was killed, most likely for lack of memory.",
        "run fewer at once with `bzconf --jobs N`, or give the build more memory.",
    ),
    (
        r"[Uu]nsupported (CUDA )?gpu architecture\W+(?P<what>\w+)",
        "the CUDA compiler does not support the architecture {what}.",
        "remove it from the target's copts, and choose architectures with `bzconf --cuda-archs`.",
    ),
    (
        r"target specific option mismatch|requires target feature",
        "the code uses instructions that the chosen CPU level lacks.",
        "guard it with select() on //third_party/bzconf, or raise the level with `bzconf --cpu`.",
    ),
    (r"No space left on device", "the disk is full.", "free some room, as with `bazel clean`."),
    (
        r"Illegal instruction|\(Exit 132\)",
        "a program that the build ran has instructions that this CPU lacks.",
        "lower the level with `bzconf --cpu`.",
    ),
)


def diagnose(events: Events) -> Finding | None:
    if events.status == "OOM_ERROR":
        return Finding(
            "Bazel's server ran out of memory.",
            "add `startup --host_jvm_args=-Xmx4g`, or more, to .bazelrc.",
        )
    text = "\n".join(events.messages)
    for pattern, cause, fix in _KNOWN:
        if match := re.search(pattern, text):
            return Finding(cause.format(**match.groupdict()), fix)
    return None
