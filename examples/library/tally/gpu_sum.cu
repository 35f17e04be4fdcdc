#include "tally/gpu_sum.h"

namespace tally {

__global__ void AddBytes(const unsigned char* bytes, size_t count, uint32_t* sum) {
  for (size_t i = threadIdx.x; i < count; i += blockDim.x) atomicAdd(sum, bytes[i]);
}

bool SumOnGpu(const unsigned char* bytes, size_t count, uint32_t* sum) {
  uint32_t* device_sum = nullptr;  // The bytes follow it.
  if (cudaMalloc(&device_sum, sizeof *sum + count)) return false;
  auto* device_bytes = reinterpret_cast<unsigned char*>(device_sum + 1);
  cudaError_t error = cudaMemset(device_sum, 0, sizeof *sum);
  if (!error) error = cudaMemcpy(device_bytes, bytes, count, cudaMemcpyHostToDevice);
  if (!error) {
    AddBytes<<<1, 256>>>(device_bytes, count, device_sum);
    error = cudaGetLastError();
  }
  if (!error) error = cudaMemcpy(sum, device_sum, sizeof *sum, cudaMemcpyDeviceToHost);
  cudaFree(device_sum);
  return !error;
}

}  // namespace tally
