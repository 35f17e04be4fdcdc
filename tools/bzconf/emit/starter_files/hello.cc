#include <cstdio>

#include "bzconf/config.h"

int main() {
#if BZCONF_AVX2
  std::puts("Hello, with AVX2.");
#else
  std::puts("Hello.");
#endif
}
