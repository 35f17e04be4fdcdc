@echo off
rem Written by `bzconf init`. Commit it: on Windows, Bazelisk runs it in Bazel's place.
rem It configures this checkout if anything has changed, and then runs the real Bazel.
bzconf bazel %*
rem 9009 means that cmd found no such command.
if not %errorlevel%==9009 exit /b %errorlevel%

if not exist "%~dp0{runner}" goto unconfigured
python -I -S "%~dp0{runner}" bazel %*
exit /b %errorlevel%

:unconfigured
echo warning: bzconf is not installed, so this checkout is not kept configured.>&2
echo   Fix: in a clone of bzconf's repository, run: pipx install .>&2
"%BAZEL_REAL%" %*
exit /b %errorlevel%
