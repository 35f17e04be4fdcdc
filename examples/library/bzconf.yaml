# A library that other modules depend on. ../consumer is one of them.
version: 1

uses: [cuda, dispatch]
header: {path: tally/config.h, prefix: TALLY_}

options:
  logging: {default: true, help: Keep a note of the last addition}

checks:
  have_stdint: {header: stdint.h, required: true}
  have_getpagesize: {header: unistd.h, symbol: getpagesize}
  have_cpuid: {header: cpuid.h}
  size_of_long: {sizeof: long}

dependencies:
  # With bazel_dep(name = "zlib") in MODULE.bazel, the fallback would be "@zlib".
  zlib: {version: ">=1.2", fallback: //small_zlib}
