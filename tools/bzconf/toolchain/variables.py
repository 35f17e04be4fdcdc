"""The environment variables that shape Bazel's automatic C++ toolchain."""

# It takes flags from these.
FLAG_VARIABLES = (
    *("BAZEL_CXXOPTS", "BAZEL_CONLYOPTS", "BAZEL_COPTS", "BAZEL_LINKOPTS", "BAZEL_LINKLIBS"),
    "CPLUS_INCLUDE_PATH",
)
NO_DETECTION = "BAZEL_DO_NOT_DETECT_CPP_TOOLCHAIN"
SHAPING_VARIABLES = (*FLAG_VARIABLES, NO_DETECTION)
