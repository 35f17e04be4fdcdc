# Saved by bzconf. Change them with flags, `--unset NAME` or `--fresh`.
version: 1
answers:
  cc: gcc
  machine:
  - node.json
options:
  pool: 'false'
