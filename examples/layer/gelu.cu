#include "examples/layer/gelu.cuh"

__device__ float Gelu(float x) { return 0.5f * x * (1 + erff(x * rsqrtf(2))); }
