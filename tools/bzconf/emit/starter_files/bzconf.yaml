# What this project asks of bzconf. Every section is optional.
version: 1

# uses: [cuda, hip, dispatch]
# requires: {gcc: ">=11", clang: ">=16", cxx: 17}
# options:
#   logging: {type: bool, default: true, help: Build the logger}
# checks:
#   have_mman: {header: sys/mman.h}
# dependencies:
#   zlib: {version: ">=1.2", fallback: "@zlib"}
# header: {path: myproject/config.h, prefix: MYPROJECT_}
# profiles:
#   release: {cpu: avx2, configs: [opt]}
