requires: {clang: 999}
options:
  logging: {default: true}
checks:
  have_mman: {header: sys/mman.h}
dependencies:
  zlib:
