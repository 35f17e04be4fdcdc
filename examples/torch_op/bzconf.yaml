# A PyTorch operation with a CUDA kernel. To build its wheel, and to try that:
#   TORCH_CUDA_ARCH_LIST="8.0 9.0+PTX" python -m build && pip install dist/*.whl && python use.py
version: 1
uses: [cuda]
dependencies: [torch]
