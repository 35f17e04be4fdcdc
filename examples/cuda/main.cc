#include <cstdio>

#include "bzconf/config.h"

#if BZCONF_CUDA
#include "examples/cuda/saxpy.h"
#else
static const char* SaxpyOnGpu(float, const float*, float*, int) { return "built without CUDA"; }
#endif

int main() {
  const float x[] = {1, 2, 3};
  float y[] = {10, 20, 30};
  if (const char* reason = SaxpyOnGpu(2, x, y, 3)) {
    for (int i = 0; i < 3; ++i) y[i] += 2 * x[i];
    std::printf("CPU (%s): ", reason);
  } else {
    std::printf("GPU: ");
  }
  std::printf("%g %g %g\n", y[0], y[1], y[2]);
  return y[2] == 36 ? 0 : 1;
}
