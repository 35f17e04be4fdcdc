"""What bzconf needs to know of the arguments that somebody gives to Bazel."""

import itertools
import re
from collections.abc import Sequence

from bzconf.workspace.rc.flag_table import takes_value

# The commands that analyse targets, and so depend on the configuration.
_ANALYSING = {
    *("build", "test", "run", "coverage", "cquery", "aquery"),
    *("fetch", "vendor", "mobile-install", "print_action"),
}
_OF_THE_CONFIGURATION = {"bazel-bin", "bazel-genfiles", "bazel-testlogs"}  # Keys of `bazel info`.
# The startup options whose value may be the next word.
_STARTUP_WITH_VALUE = {
    *("bazelrc", "output_base", "output_user_root", "install_base", "server_javabase"),
    *("host_jvm_args", "max_idle_secs", "connect_timeout_secs", "local_startup_timeout_secs"),
    *("io_nice_level", "macos_qos_class", "server_jvm_out", "failure_detail_out"),
    *("digest_function", "invocation_policy", "command_port", "unix_digest_hash_attribute_name"),
    *("host_jvm_profile", "experimental_cgroup_parent"),
}
# With these flags, Bazel reads no rc file of bzconf's. bzconf's own proofs pass the first flag.
_WITHOUT_OUR_RC = {"--noworkspace_rc", "--ignore_all_rc_files"}


def needs_configuration(arguments: Sequence[str]) -> bool:
    startup, command, rest = _parts(arguments)
    if _WITHOUT_OUR_RC.intersection(startup) or {"--help", "-h"}.intersection(_options(rest)):
        return False
    if command == "info":  # Completion asks for `workspace`, many times over.
        return bool(_OF_THE_CONFIGURATION.intersection(rest) or configs(rest))
    return command in _ANALYSING or (command == "query" and bool(configs(rest)))


def configs(arguments: Sequence[str]) -> tuple[str, ...]:
    """The names that `--config` gives."""
    start = "--config="
    return tuple(flag.removeprefix(start) for flag in flags(arguments) if flag.startswith(start))


def flags(arguments: Sequence[str]) -> list[str]:
    """Each flag as one word with its value, as in `--copt=-g` and `--//package:name=false`."""
    found, words = [], iter(_options(arguments))
    for typed in words:
        word = re.sub(
            "^(--(?:no)?)@@?//", r"\1//", "--compilation_mode" if typed == "-c" else typed
        )
        name = word[2:]
        if not word.startswith("--") or "=" in word:
            found += [word] if word.startswith("--") else []
        elif takes_value(name):
            found.append(f"{word}={next(words, '')}")
        else:
            found.append(f"--{name.removeprefix('no')}={str(not name.startswith('no')).lower()}")
    return found


def rc_options(arguments: Sequence[str]) -> list[str]:
    """The startup options that change which rc files Bazel reads."""
    startup = _parts(arguments)[0]
    found = []
    for word, following in zip(startup, [*startup[1:], ""], strict=False):
        if word in ("--nohome_rc", "--nosystem_rc") or word.startswith("--bazelrc="):
            found.append(word)
        elif word == "--bazelrc":
            found.append(f"--bazelrc={following}")
    return found


def _options(arguments: Sequence[str]) -> list[str]:
    """What follows `--` belongs to the program that is run, or names targets."""
    return list(itertools.takewhile(lambda word: word != "--", arguments))


def _parts(arguments: Sequence[str]) -> tuple[Sequence[str], str, Sequence[str]]:
    """The startup options, the command, and the rest."""
    index = 0
    while index < len(arguments) and arguments[index].startswith("-"):
        index += 2 if arguments[index][2:] in _STARTUP_WITH_VALUE else 1
    return arguments[:index], "".join(arguments[index : index + 1]), arguments[index + 1 :]
