"""The C and C++ compiler, its linker, and cross toolchains."""
