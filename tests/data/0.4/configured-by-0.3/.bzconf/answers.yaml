# Saved by bzconf. Change them with flags, `--unset NAME` or `--fresh`.
version: 1
answers:
  cc: gcc-11
  cuda: 'false'
  jobs: '2'
