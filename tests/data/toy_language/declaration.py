from bzconf.answers.option import Option
from bzconf.engine.declaration import Declaration, PackagePart
from bzconf.workspace.settings import switch

DECLARATION = Declaration(
    options=(
        Option("toy", "bool", "Build Toy code."),
        Option("toy-path", "path", "The toolkit's root.", turns_on="toy"),
        Option("toy-archs", "string", "The architecture to build for.", turns_on="toy"),
    ),
    configs={"toy": {"toy": True}, "notoy": {"toy": False}},
    package=PackagePart(
        settings={"Toy": [switch("toy")]},
        macros=("toy",),
        rules=("toy_library",),
        gpu_runtime="toy_runtime",
    ),
    is_optional=True,
)
