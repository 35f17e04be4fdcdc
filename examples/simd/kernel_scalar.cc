#include "examples/simd/kernel.h"

const char* KernelName() { return "scalar"; }

int Sum(const int* values, std::size_t count) {
  int sum = 0;
  for (std::size_t i = 0; i < count; ++i) sum += values[i];
  return sum;
}
