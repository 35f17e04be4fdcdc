#include <cmath>
#include <cstdio>

#include "examples/layer/layer.h"

int main() {
  Vector weights(300 * 17), x(17), on_gpu;
  for (size_t i = 0; i < weights.size(); ++i) weights[i] = std::sin(i);
  for (size_t i = 0; i < x.size(); ++i) x[i] = std::cos(i);
  if (!ApplyOnGpu(weights, x, &on_gpu)) {
    std::puts("The GPU could not be used.");
    return 1;
  }
  const Vector on_cpu = ApplyOnCpu(weights, x);
  for (size_t i = 0; i < on_cpu.size(); ++i) {
    if (!(std::fabs(on_gpu[i] - on_cpu[i]) < 1e-4f)) {
      std::printf("Row %zu is %g on the GPU, and %g on the CPU.\n", i, on_gpu[i], on_cpu[i]);
      return 1;
    }
  }
}
