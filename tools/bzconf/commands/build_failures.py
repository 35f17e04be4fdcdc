"""Build failures whose cause and fix are known."""

import re

from bzconf import features
from bzconf.base.errors import Finding
from bzconf.bazel.events import Events


def diagnose(events: Events) -> Finding | None:
    if events.status == "OOM_ERROR":
        return Finding(
            "Bazel's server ran out of memory.",
            "add `startup --host_jvm_args=-Xmx4g`, or more, to .bazelrc.",
        )
    text = "\n".join(events.messages)
    for declaration in features.declarations().values():
        for pattern, cause, fix in declaration.failures:
            if match := re.search(pattern, text):
                return Finding(cause.format(**match.groupdict()), fix.format(**match.groupdict()))
    return None
