AC_INIT([small], [1.2])
AC_CONFIG_HEADERS([config.h])
AC_USE_SYSTEM_EXTENSIONS
AC_CHECK_HEADERS([cpuid.h])
AC_CHECK_FUNCS([pipe2 no_such_function])
AC_CHECK_MEMBERS([struct stat.st_mtim])
AC_CHECK_DECLS([O_TMPFILE, O_NO_SUCH], [], [], [[#include <fcntl.h>]])
AC_CHECK_SIZEOF([void *])
AC_C_BIGENDIAN
AC_MSG_CHECKING([for x86 assembly])
AC_LINK_IFELSE([AC_LANG_PROGRAM([], [[__asm__("pause");]])],
  [AC_DEFINE([HAVE_PAUSE], [1], [Has it.]) AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no])])
AC_DEFINE([PAGES], [64], [How many.])
AC_OUTPUT
