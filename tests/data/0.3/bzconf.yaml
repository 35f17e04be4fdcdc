version: 1
requires: {clang: ">=999"}
defaults: {cpu: {x86_64: avx, other: baseline}, cuda: false}
variables: {OLD_NEED_CUDA: cuda}
dependencies:
  zlib: {version: ">=1.2"}
  openmp:
  mpi: {required: false}
  absent: {header: absent.h, library: absent, required: false}
options:
  site: {type: string, required: true, bazelrc: "build --define=site={value}-{cpu.family}"}
