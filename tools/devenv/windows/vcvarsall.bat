@echo off
rem Stands in for Visual Studio's script. The toolset's version follows -vcvars_ver=.
if not "%1"=="amd64" exit /b 1
set "TOOLSET=%~dp0..\..\Tools\MSVC\%3"
set "INCLUDE=%TOOLSET%\include"
set "LIB=%TOOLSET%\lib\x64"
set "PATH=%TOOLSET%\bin\Hostx64\x64;%PATH%"
