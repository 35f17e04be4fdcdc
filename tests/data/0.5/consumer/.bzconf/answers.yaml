# Saved by bzconf. Change them with flags, `--unset NAME` or `--fresh`.
version: 1
options:
  published.level: '3'
