"""`tools/demo`. It works on a copy of the examples, so your own configuration stays as it is."""

import shlex

from devenv import packages
from devenv.bazel import bazel
from devenv.workspace import scratch


def main() -> None:
    toolkit = str(packages.cuda_wheels())
    steps = [
        ["detect"],
        ["configure", "--cuda-path", toolkit],
        ["run", "//examples/simd:sum"],
        ["run", "--config=baseline", "//examples/simd:sum"],
        ["run", "//examples/cuda:saxpy"],
        ["audit", "bazel-bin/examples/cuda/saxpy"],
    ]
    with scratch(bazel(7)) as workspace:
        workspace.add_examples()
        workspace.env["CUDA_HOME"] = toolkit
        (workspace.bin / "cuobjdump").symlink_to(packages.conda("cuobjdump") / "bin/cuobjdump")
        for step in steps:
            print(f"$ bzconf {shlex.join(step)}", flush=True)
            print(workspace.bzconf(*step).stdout)


if __name__ == "__main__":
    main()
