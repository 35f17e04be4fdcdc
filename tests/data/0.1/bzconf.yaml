version: 1
requires: {bazel: ">=7", gcc: ">=11", clang: ">=999", msvc: 19, cuda: ">=12.2", cuda-archs: ">=7.5", cxx: 17}
defaults: {cpu: baseline}
options:
  logging: {type: bool, default: true, help: Build the logger, env: NEED_LOGGING}
  allocator: {type: choice, choices: [system, jemalloc], bazelrc: {jemalloc: build --define=je=1}}
  nccl: {type: bool, default: false, when: cuda, bazelrc: ["build --define=with_nccl=true"]}
  level: {type: int, min: 0, max: 9, prompt: false}
  vendor: {type: string}
  data: {type: path}
checks:
  have_mman: {header: sys/mman.h, language: c}
  have_zlib: {header: zlib.h, symbol: deflate, library: z, required: true, help: Install zlib.}
  have_package: {pkg-config: zlib, when: linux}
  have_flag: {flag: -Wshadow}
  have_nothing: {compiles: nonsense}
profiles:
  release: {help: Optimised, configs: [opt]}
  gpu: {extends: release, cuda-archs: "sm_80, 9.0"}
