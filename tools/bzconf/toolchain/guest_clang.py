"""Flags for a clang that compiles GPU code into a program that another compiler links."""

import os
import re

from bzconf.toolchain.compiler import Compiler


def flags(host: Compiler, clang: Compiler) -> list[str]:
    """Make clang compile for the host compiler's CPU, and against its C and C++ libraries."""
    found = [f"--target={host.triple.multiarch}"] if host.cross else []
    if host.family != "gcc" or clang.version.major < 16:
        return found
    for folder in map(os.path.normpath, host.include_dirs):
        if match := re.fullmatch(r"(.*/gcc(-cross)?/[^/]+/[0-9.]+)/include", folder):
            found.append(f"--gcc-install-dir={match[1]}")
        elif match := re.fullmatch(r"(.*/sysroot)/usr/include", folder):
            found.append(f"--sysroot={match[1]}")
    return found
