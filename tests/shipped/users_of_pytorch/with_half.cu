#ifdef __CUDA_NO_HALF_OPERATORS__
#error "PyTorch's macro has reached a target that does not want it"
#endif
