"""HIP's options, setting and configs."""

from bzconf.answers.option import Option
from bzconf.engine.declaration import Declaration, PackagePart
from bzconf.features.hip import arch
from bzconf.workspace.project.model import Limit
from bzconf.workspace.settings import switch

DECLARATION = Declaration(
    options=(
        Option(
            "hip",
            "bool",
            "Build HIP code, for AMD GPUs.",
            default_help="on if an AMD GPU and ROCm are found, or ROCm or architectures are given",
            question="Build HIP code, for AMD GPUs?",
        ),
        Option(
            "hip-path",
            "path",
            "ROCm's root.",
            default_help="the newest that supports the GPUs",
            metavar="DIR",
            ambient_variables=("ROCM_PATH",),
            question="ROCm",
            turns_on="hip",
            names_tool=True,
        ),
        Option(
            "hip-archs",
            "string",
            "The AMD GPU architectures to build for, such as gfx90a, gfx90a:xnack+ or native.",
            default_help="the GPUs found, or else gfx90a",
            metavar="LIST",
            tidy=lambda text, _: ",".join(arch.parse(text)),
            separator=",",
            ambient_variables=("PYTORCH_ROCM_ARCH",),
            dialects=(("PYTORCH_ROCM_ARCH", lambda text: " ".join(text.split())),),
            question="AMD GPU architectures",
            explanation="List them with commas. Code runs only on the architectures that it was "
            "built for. Each one adds build time and binary size.",
            turns_on="hip",
        ),
    ),
    configs={"hip": {"hip": True}, "nohip": {"hip": False}},
    limits={"hip": Limit("HIP's version, where HIP is used.")},
    package=PackagePart(
        settings={"HIP": [switch("hip")]},
        macros=("hip",),
        rules=("hip_library",),
        gpu_runtime="hip_runtime",
    ),
    is_optional=True,
    plan_names=("hip.path", "hip.version", "hip.archs"),
    ambient_variables=(
        "CUDA_VISIBLE_DEVICES",
        "HIP_VISIBLE_DEVICES",
        "ROCR_VISIBLE_DEVICES",
        "HSA_OVERRIDE_GFX_VERSION*",
    ),
)
