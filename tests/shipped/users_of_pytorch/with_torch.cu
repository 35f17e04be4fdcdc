#ifndef __CUDA_NO_HALF_OPERATORS__
#error "PyTorch's macro is missing"
#endif

constexpr int OnHost(int n) { return n + 1; }

__global__ void Kernel(int* n) { *n = OnHost(*n); }
