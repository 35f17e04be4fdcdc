#include <cstdio>

#include "examples/hip/squares.h"

int main() {
  float values[] = {1, 2, 3};
  if (const char* problem = Square(values, 3)) {
    std::printf("No AMD GPU (%s)\n", problem);
  } else {
    std::printf("GPU: %g %g %g\n", values[0], values[1], values[2]);
  }
}
