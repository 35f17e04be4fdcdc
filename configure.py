#!/usr/bin/env python3
"""Runs bzconf from this checkout. On first use it installs its libraries into `.bzconf-venv`."""

import os
import sys

if __name__ == "__main__":
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit("error: bzconf needs Python 3.10 or later.\n  Fix: run this with a newer python3.")
    checkout = os.path.dirname(os.path.realpath(__file__))
    sys.path[0] = os.path.join(checkout, "tools")

    import bootstrap

    sys.exit(bootstrap.configure(checkout))
