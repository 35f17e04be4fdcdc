# Saved by bzconf. Change them with flags, `--unset NAME` or `--fresh`.
version: 1
profile: gpu
answers:
  cc: gcc
  cpu: avx
  cxxopt:
  - -DMINE
  linker: bfd
  linkopt:
  - -lz
  machine:
  - node.json
options:
  proof: long
