# Saved by bzconf. Change them with flags, `--unset NAME` or `--fresh`.
version: 1
answers:
  cc: gcc
  cuda: 'false'
  glibc: '2.39'
  machine:
  - node.json
  offer:
  - baseline
  - opt
options:
  with:zlib:
  - fallback
