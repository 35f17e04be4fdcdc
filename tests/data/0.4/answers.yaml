# Saved by bzconf. Change them with flags, `--unset NAME` or `--fresh`.
version: 1
answers:
  cc: gcc
  cuda: 'false'
  machine:
  - node.json
  offer:
  - baseline
  - opt
