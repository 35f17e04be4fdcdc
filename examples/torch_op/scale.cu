#include <ATen/core/Tensor.h>
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/library.h>

__global__ void ScaleKernel(float* values, float factor, int64_t count) {
  int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < count) values[index] *= factor;
}

static at::Tensor Scale(const at::Tensor& input, double factor) {
  c10::cuda::CUDAGuard guard(input.device());
  at::Tensor output = input.clone(at::MemoryFormat::Contiguous);
  if (int64_t count = output.numel()) {
    ScaleKernel<<<(count + 255) / 256, 256, 0, c10::cuda::getCurrentCUDAStream()>>>(
        output.data_ptr<float>(), factor, count);
    C10_CUDA_KERNEL_LAUNCH_CHECK();
  }
  return output;
}

TORCH_LIBRARY_IMPL(torch_op, CUDA, library) { library.impl("scale", &Scale); }
