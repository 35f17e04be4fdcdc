"""What bzconf knows of Bazel's flags without asking. Each is in every version from 6 on."""

import re

COMPILER_FLAGS = ("copt", "cxxopt", "conlyopt", "linkopt")
# Any text is a valid value of these.
_TEXT = {
    *COMPILER_FLAGS,
    *(f"host_{name}" for name in COMPILER_FLAGS),
    *("config", "repo_env", "action_env", "host_action_env", "test_env", "test_arg", "test_filter"),
    *("features", "host_features", "javacopt", "jvmopt", "symlink_prefix", "platform_suffix"),
    *("disk_cache", "repository_cache", "remote_cache", "remote_executor", "remote_instance_name"),
    *("test_tag_filters", "build_tag_filters", "workspace_status_command", "distdir"),
    *("extra_toolchains", "sandbox_writable_path", "sandbox_add_mount_pair", "spawn_strategy"),
}
_BOOLEAN = {
    *("announce_rc", "keep_going", "verbose_failures", "sandbox_debug", "force_pic", "stamp"),
    *("enable_platform_specific_config", "enable_bzlmod", "incompatible_strict_action_env"),
    *("build_tests_only", "build_runfile_links", "check_visibility", "cache_test_results"),
    *("test_verbose_timeout_warnings", "show_timestamps", "show_progress", "start_end_lib"),
    *("remote_local_fallback", "remote_upload_local_results", "remote_accept_cached"),
    *("incompatible_enable_cc_toolchain_resolution", "attempt_to_print_relative_paths"),
}
_VALUES = {
    "compilation_mode": "fastbuild|dbg|opt",
    "host_compilation_mode": "fastbuild|dbg|opt",
    "dynamic_mode": "default|fully|off",
    "strip": "always|never|sometimes",
    "color": "yes|no|auto|true|false",
    "curses": "yes|no|auto|true|false",
    "test_output": "summary|errors|all|streamed",
    "test_summary": "short|terse|detailed|none|testcase",
    "jobs": "auto|[1-9][0-9]{0,2}",
    "macos_minimum_os": r"\d+(\.\d+)*",
    "host_macos_minimum_os": r"\d+(\.\d+)*",
    "show_result": "[0-9]{1,6}",
    "logging": "[0-6]",
    "define": ".+=.*",
    "output_filter": r"\w*",
}
# These take a value too, but only Bazel can judge it.
_OTHER_VALUES = {
    *("platforms", "host_platform", "extra_execution_platforms", "crosstool_top", "cpu"),
    *("host_crosstool_top", "compiler", "python_path", "local_resources", "test_size_filters"),
    *("run_under", "flag_alias", "build_event_json_file", "script_path", "embed_label"),
}
STARTUP = {
    "output_base",
    "output_user_root",
    "max_idle_secs",
    "host_jvm_args",
    "batch",
    "idle_server_tasks",
}
# These change how a build is run or shown, and never whether it succeeds.
IMMATERIAL = {
    *("jobs", "local_resources", "local_cpu_resources", "local_ram_resources", "disk_cache"),
    *("color", "curses", "show_result", "show_progress", "show_timestamps", "verbose_failures"),
}


def takes_value(name: str) -> bool:
    """Whether the word after `--NAME` is its value, even one that looks like a flag."""
    known = name in _TEXT or name in _VALUES or name in _OTHER_VALUES
    return known or bool(re.search(r"(c|link|cxx|lto\w+|strip|jvm)opts?$|_args?$", name))


def is_known(name: str, value: str) -> bool:
    """Whether Bazel is sure to accept the flag. `true` and `false` stand for every spelling."""
    if name in _BOOLEAN:
        return value in ("true", "false")
    return name in _TEXT or (name in _VALUES and bool(re.fullmatch(_VALUES[name], value)))
