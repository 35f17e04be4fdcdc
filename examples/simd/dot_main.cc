#include <cstdio>

#include "examples/simd/dot.h"

int main() {
  float values[100];
  for (int i = 0; i < 100; ++i) values[i] = static_cast<float>(i + 1);
  const float product = dot(values, values, 100);
  std::printf("%s variant: dot product %.0f\n", dot_level(), product);
  return product == 338350 ? 0 : 1;
}
