"""Keeps compiled templates where Python keeps compiled modules, if it can."""

import contextlib
import importlib.util
import os
import sys

import jinja2
from jinja2.bccache import Bucket


class CompiledTemplates(jinja2.FileSystemBytecodeCache):
    def __init__(self) -> None:
        super().__init__(os.path.dirname(importlib.util.cache_from_source(__file__)))

    def dump_bytecode(self, bucket: Bucket) -> None:
        with contextlib.suppress(OSError):
            if not sys.dont_write_bytecode:
                super().dump_bytecode(bucket)
