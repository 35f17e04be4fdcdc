#include <cstdio>

#include "examples/layer/layer.h"

int main() {
  const Vector y = ApplyLayer({1, 0, 1, 1}, {1, 2});
  std::printf("%.2f %.2f\n", y[0], y[1]);
}
