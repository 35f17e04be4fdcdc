version: 1
requires: {bazel: ">=7", gcc: ">=11", clang: ">=14", cuda: ">=12.2", cuda-archs: ">=7.5", cxx: 17}

options:
  logging: {type: bool, default: true, help: Build the logger, env: SQUEEZE_NEED_LOGGING}
  log_level:
    type: choice
    choices: [error, info, debug]
    default: info
    when: logging
    help: The least important message to log
  allocator: {type: choice, choices: [system, arena], help: Where buffers come from}
  arena_kb: {type: int, default: 256, min: 1, when: allocator=arena, help: The arena's size}
  compression: {type: bool, default: true, when: have_zlib, help: Compress with zlib}
  assertions:
    type: bool
    help: Check the C++ library's preconditions
    bazelrc: build --copt=-D_GLIBCXX_ASSERTIONS
  vendor: {type: string, default: community, help: The name shown by --version, prompt: false}
  data_dir: {type: path, default: /usr/share/squeeze, help: Where dictionaries are, prompt: false}
  multi_gpu: {type: bool, when: cuda, help: Spread the work over all GPUs}

checks:
  have_mman: {header: sys/mman.h}
  have_clock: {header: time.h, symbol: clock_gettime, required: true}
  have_zlib: {header: zlib.h, symbol: deflate, library: z}
  have_modern_zlib: {pkg-config: zlib >= 1.2}
  have_wshadow: {flag: -Wshadow}
  have_int128: {compiles: "__int128 wide = 1;"}

profiles:
  dev: {help: Everything checked and logged, assertions: true, log_level: debug, configs: [dbg]}
  release: {help: Optimised and quiet, logging: false, allocator: arena, configs: [opt]}
  gpu: {help: The release with CUDA, extends: release, cuda-archs: "sm_80, 9.0", multi_gpu: true}

templates:
  version.h.j2: gen/version.h
