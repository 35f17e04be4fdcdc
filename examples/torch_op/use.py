import torch
import torch_op

device = "cuda" if torch.cuda.is_available() else "cpu"
print(torch_op.scale(torch.arange(4.0, device=device), 3).tolist())
print("CUDA kernel:", torch._C._dispatch_has_kernel_for_dispatch_key("torch_op::scale", "CUDA"))
