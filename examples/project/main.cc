#include <cstdio>

#include "bzconf/config.h"
#include "gen/version.h"

#if BZCONF_COMPRESSION
#include <zlib.h>
#endif

int main() {
  std::printf("squeeze (%s) by %s, data in %s\n", SQUEEZE_BUILD, BZCONF_VENDOR, BZCONF_DATA_DIR);
#if BZCONF_LOGGING
  std::printf("logging: %s\n", BZCONF_LOG_LEVEL);
#endif
#if BZCONF_ALLOCATOR_ARENA
  std::printf("arena: %d KB\n", BZCONF_ARENA_KB);
#endif
#if BZCONF_COMPRESSION
  std::printf("zlib: %s\n", zlibVersion());
#endif
#if BZCONF_MULTI_GPU
  std::puts("GPUs: all");
#endif
#if HAVE_MMAN
  std::puts("files: mapped");
#endif
}
