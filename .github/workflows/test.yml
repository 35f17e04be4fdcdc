# What each job does is in tools/, so that it runs the same way on your own machine.
name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  quick:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    strategy:
      fail-fast: false
      matrix:
        python: ["3.10", "3.15"]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: tools/test --quick

  smoke:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
        python: ["3.10", "3.15"]
    env:
      USE_BAZEL_VERSION: ${{ matrix.python == '3.10' && '7.x' || '9.x' }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - uses: bazel-contrib/setup-bazel@0.15.0
        with:
          bazelisk-version: 1.x
      - run: python tools/smoke

  everything:
    runs-on: ubuntu-24.04
    container:
      image: python:3.11-bookworm
      options: --init
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        arguments: ["", "--bazel 9 --registry default"]
    steps:
      - uses: actions/checkout@v5
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: tools/test ${{ matrix.arguments }}
