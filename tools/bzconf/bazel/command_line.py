"""What bzconf needs to know of the arguments that somebody gives to Bazel."""

import itertools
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
    names, words = [], iter(_options(arguments))
    for word in words:
        name, equals, value = word.partition("=")
        if not equals and name.startswith("--") and takes_value(name[2:]):
            value = next(words, "")
        if name == "--config":
            names.append(value)
    return tuple(names)


def _options(arguments: Sequence[str]) -> list[str]:
    """What follows `--` belongs to the program that is run, or names targets."""
    return list(itertools.takewhile(lambda word: word != "--", arguments))


def _parts(arguments: Sequence[str]) -> tuple[Sequence[str], str, Sequence[str]]:
    """The startup options, the command, and the rest."""
    index = 0
    while index < len(arguments) and arguments[index].startswith("-"):
        index += 2 if arguments[index][2:] in _STARTUP_WITH_VALUE else 1
    return arguments[:index], "".join(arguments[index : index + 1]), arguments[index + 1 :]
