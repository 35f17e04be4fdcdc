#include <cublas_v2.h>

#include <memory>

#include "examples/layer/gelu.cuh"
#include "examples/layer/layer.h"

namespace {

using OnGpu = std::unique_ptr<float, decltype(&cudaFree)>;

// Null if that fails.
OnGpu CopyToGpu(const Vector& values) {
  const size_t bytes = values.size() * sizeof(float);
  float* data = nullptr;
  OnGpu copy(cudaMalloc(&data, bytes) == cudaSuccess ? data : nullptr, cudaFree);
  if (copy && cudaMemcpy(data, values.data(), bytes, cudaMemcpyHostToDevice)) copy.reset();
  return copy;
}

__global__ void Activate(int count, float* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) y[i] = Gelu(y[i]);
}

}  // namespace

bool ApplyOnGpu(const Vector& weights, const Vector& x, Vector* y) {
  const int columns = x.size(), rows = weights.size() / x.size();
  y->assign(rows, 0);
  const OnGpu gpu_weights = CopyToGpu(weights), gpu_x = CopyToGpu(x), gpu_y = CopyToGpu(*y);
  cublasHandle_t handle;
  if (!gpu_weights || !gpu_x || !gpu_y || cublasCreate(&handle)) return false;

  // cuBLAS reads a matrix by columns, so to it these rows are the transpose.
  const float one = 1, zero = 0;
  const cublasStatus_t status = cublasSgemv(handle, CUBLAS_OP_T, columns, rows, &one,
                                            gpu_weights.get(), columns, gpu_x.get(), 1, &zero,
                                            gpu_y.get(), 1);
  Activate<<<(rows + 255) / 256, 256>>>(rows, gpu_y.get());
  const bool ok = !status && !cudaGetLastError() &&
                  !cudaMemcpy(y->data(), gpu_y.get(), rows * sizeof(float), cudaMemcpyDeviceToHost);
  cublasDestroy(handle);
  return ok;
}
