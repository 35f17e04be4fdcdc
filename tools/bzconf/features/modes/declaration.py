"""The settings and configs of modes, linking and logs."""

from bzconf.engine.declaration import Declaration, PackagePart
from bzconf.workspace.settings import Setting, switch

DECLARATION = Declaration(
    configs={name: {} for name in ("opt", "dbg", "monolithic", "short_logs", "verbose_logs")},
    package=PackagePart(
        settings={
            "Compilation mode": [
                Setting("debug", values=(("compilation_mode", "dbg"),)),
                Setting("optimized", values=(("compilation_mode", "opt"),)),
            ],
            "Linking": [switch("monolithic")],
        },
        macros=("monolithic",),
    ),
)
