import torch

from . import _core  # noqa: F401

scale = torch.ops.torch_op.scale
