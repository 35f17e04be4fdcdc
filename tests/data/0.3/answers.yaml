# Saved by bzconf. Change them with flags, `--unset NAME` or `--fresh`.
version: 1
answers:
  cc: gcc
  cpu: avx2+aes+pclmul
  hip-archs: gfx90a:xnack+
  hip-path: /usr
  machine:
  - node.json
options:
  site: lab
  with:mpi: 'false'
  with:zlib: /usr
