# Saved by bzconf. Change them with flags, `--unset NAME` or `--fresh`.
version: 1
profile: gpu
answers:
  cc: gcc
  copt:
  - -DA=b c
  cpu: avx
  jobs: '3'
  machine:
  - node.json
options:
  allocator: jemalloc
  level: '4'
  logging: 'false'
  nccl: 'true'
  vendor: Zoë "x"
