# This repository is configured by its own tool. examples/project has a fuller file.
version: 1
requires: {bazel: ">=6", cxx: 17}
dependencies:
  cublas: {required: false, when: cuda}
profiles:
  portable: {help: Runs on any CPU of this family, cpu: baseline, cuda: false}
  release: {help: Optimised for this machine's level, configs: [opt]}
