#include <cstdio>

#include "examples/simd/kernel.h"

int main() {
  int values[64];
  for (int i = 0; i < 64; ++i) values[i] = i + 1;
  const int sum = Sum(values, 64);
  std::printf("%s kernel: sum %d\n", KernelName(), sum);
  return sum == 64 * 65 / 2 ? 0 : 1;
}
