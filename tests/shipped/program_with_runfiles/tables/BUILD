filegroup(
    name = "tables",
    srcs = glob(["**/*.txt"]),
)

exports_files(["deep/run.sh"])
