#include "examples/cuda/saxpy.h"

int main() {
  const float x = 1;
  float y = 10;
  return !SaxpyOnGpu(2, &x, &y, 1) && y == 12 ? 0 : 1;
}
