#define VERSION "@PROJECT_VERSION@"
#define KERNEL @KERNEL@
#cmakedefine01 WITH_LOG
#cmakedefine HAVE_CPUID_H 1
#cmakedefine HAVE_WINDOWS_H 1
#cmakedefine HAVE_PIPE2
#cmakedefine HAVE_REVOKE
#cmakedefine HAVE_BOTH
#cmakedefine HAVE___builtin_assume
#cmakedefine CAN_RUN
#cmakedefine SIZEOF_NO_SUCH_T @SIZEOF_NO_SUCH_T@
@SIZEOF_WIDE_CODE@
