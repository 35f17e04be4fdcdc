version: 1
requires: {cxx: 17}
options:
  logging: {default: true}
  allocator: {choices: [system, jemalloc]}
  proof: {type: string}
  linker: {type: bool}
  hip: {type: int}
checks:
  have_z: {header: zlib.h, library: z}
profiles:
  release: {configs: [opt]}
