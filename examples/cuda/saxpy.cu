#include "examples/cuda/saxpy.h"

__global__ void Saxpy(float a, const float* x, float* y, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) y[i] += a * x[i];
}

const char* SaxpyOnGpu(float a, const float* x, float* y, int count) {
  const size_t bytes = count * sizeof(float);
  float* device = nullptr;
  cudaError_t error = cudaMalloc(&device, 2 * bytes);
  if (!error) error = cudaMemcpy(device, x, bytes, cudaMemcpyHostToDevice);
  if (!error) error = cudaMemcpy(device + count, y, bytes, cudaMemcpyHostToDevice);
  if (!error) {
    Saxpy<<<(count + 255) / 256, 256>>>(a, device, device + count, count);
    error = cudaGetLastError();
  }
  if (!error) error = cudaMemcpy(y, device + count, bytes, cudaMemcpyDeviceToHost);
  cudaFree(device);
  return error ? cudaGetErrorString(error) : nullptr;
}
