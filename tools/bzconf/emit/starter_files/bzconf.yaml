# What this project asks of bzconf. Every section is optional.
version: 1

uses: [{uses}]  # Of cuda, hip and dispatch.
{header}
# requires: {gcc: ">=11", clang: ">=16", cxx: 17}
# options:
#   logging: {type: bool, default: true, help: Build the logger}
# checks:
#   have_mman: {header: sys/mman.h}
# dependencies:
#   zlib: {version: ">=1.2", fallback: "@zlib"}
# profiles:
#   release: {cpu: avx2, configs: [opt]}
