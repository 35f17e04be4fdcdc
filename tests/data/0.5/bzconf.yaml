version: 1
requires: {bzconf: ">=0.5"}
uses: []
defaults: {offer: [none]}
header: {path: frozen/config.h, prefix: ""}
options:
  pool: {default: true, when: {not: windows}}
check-defaults: {language: c, defines: [_GNU_SOURCE]}
have:
  headers: [unistd.h]
  functions: [pipe2]
  types: [ssize_t]
  members: [struct stat.st_mtim]
  sizes: [void *]
checks:
  have_cos: {function: cos, library-if-needed: [m], macro: HAS_COSINE}
  char_bits: {value: CHAR_BIT, header: limits.h}
  align_of_int: {alignof: int}
  use_poll: {header: poll.h, when: ["!windows", {any: [linux, freebsd]}]}
install:
  lib: [{target: "//:ares", pkg-config: libcares, cmake: "c-ares::cares"}]
