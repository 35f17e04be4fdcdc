# Saved by bzconf. Change them with flags, `--unset NAME` or `--fresh`.
version: 1
profile: release
answers:
  cc: gcc-11
  copt:
  - -DTEXT="a b"
  cpu: avx
  cuda: 'false'
  jobs: '3'
options:
  allocator: jemalloc
  hip: '7'
  linker: 'true'
  logging: 'false'
  proof: by hand
