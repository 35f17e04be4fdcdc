#include <hip/hip_runtime.h>

#include "examples/hip/squares.h"

__global__ void SquareEach(float* values, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) values[i] *= values[i];
}

const char* Square(float* values, int count) {
  const size_t bytes = count * sizeof(float);
  float* on_gpu = nullptr;
  hipError_t status = hipMalloc(&on_gpu, bytes);
  if (status != hipSuccess) return hipGetErrorString(status);
  status = hipMemcpy(on_gpu, values, bytes, hipMemcpyHostToDevice);
  if (status == hipSuccess) {
    SquareEach<<<(count + 255) / 256, 256>>>(on_gpu, count);
    status = hipGetLastError();
  }
  if (status == hipSuccess) status = hipMemcpy(values, on_gpu, bytes, hipMemcpyDeviceToHost);
  static_cast<void>(hipFree(on_gpu));
  return status == hipSuccess ? nullptr : hipGetErrorString(status);
}
