"""The settings and configs of modes, linking and logs."""

from bzconf.engine.declaration import Declaration
from bzconf.workspace.settings import Setting, switch

DECLARATION = Declaration(
    settings={
        "Compilation mode": [
            Setting("debug", values=(("compilation_mode", "dbg"),)),
            Setting("optimized", values=(("compilation_mode", "opt"),)),
        ],
        "Linking": [switch("monolithic")],
    },
    macros=("monolithic",),
    configs=("opt", "dbg", "monolithic", "short_logs", "verbose_logs"),
)
