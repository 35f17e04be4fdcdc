version: 1
requires: {bzconf: ">=0.4"}
uses: [cuda, dispatch]
defaults: {offer: [asan]}
checks:
  have_crc: {compiles: "#include <immintrin.h>\nint main() { return _mm_crc32_u32(0, 1); }"}
  size_of_long: {sizeof: long}
header: {path: frozen/config.h, prefix: FROZEN_}
dependencies:
  zlib: {fallback: "//small_zlib"}
install: {bin: ["//app"], share/app: ["//data:tables"]}
