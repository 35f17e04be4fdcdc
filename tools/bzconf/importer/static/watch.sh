#!/bin/sh
# Stands for the C compiler. configure logs only the programs that fail, and this logs them all.
if [ -f conftest.c ]; then
  case " $* " in
    *" conftest.c "*) sed 's/^/bzconf| /' conftest.c >> config.log ;;
  esac
fi
exec $BZCONF_REAL_CC "$@"
