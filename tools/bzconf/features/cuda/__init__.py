"""CUDA: GPUs, toolkits, architectures and `cuda_library`."""
