# This workspace also builds without this file, and without bzconf.
version: 1

uses: [cuda]
modules:
  tally: {logging: false}
