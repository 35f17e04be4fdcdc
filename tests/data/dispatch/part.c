#include "level.h"

static const char* level = "not initialised";

__attribute__((constructor)) static void start(void) {
  USE_LEVEL();
  level = LEVEL;
}

const char* variant_of_c(void) { return level; }
