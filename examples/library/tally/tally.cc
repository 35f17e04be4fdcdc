#include "tally/tally.h"

#include <stdio.h>
#include <zlib.h>

#include "tally/sum.h"

#ifdef TALLY_CUDA
#include "tally/gpu_sum.h"
#endif
#ifdef TALLY_HAVE_GETPAGESIZE
#include <unistd.h>
#endif

namespace tally {

static uint32_t Sum(const unsigned char* bytes, size_t count) {
#ifdef TALLY_CUDA
  uint32_t sum = 0;
  if (SumOnGpu(bytes, count, &sum)) return sum;
#endif
  return tally_sum(bytes, count);
}

void Add(Counter* counter, const unsigned char* bytes, size_t count) {
  counter->total += Sum(bytes, count);
#ifdef TALLY_LOGGING
  snprintf(counter->last_addition, sizeof counter->last_addition, "%zu bytes", count);
#endif
}

uint32_t Checksum(const unsigned char* bytes, size_t count) { return crc32(0, bytes, count); }

void Describe() {
  printf("counter in the library: %zu\n", sizeof(Counter));
  printf("zlib: %s\n", zlibVersion());
  printf("kernel: %s\n", tally_sum_level());
  printf("long: %d\n", TALLY_SIZE_OF_LONG);
#ifdef TALLY_HAVE_GETPAGESIZE
  printf("page: %d\n", getpagesize());
#endif
#ifdef TALLY_HAVE_CPUID
  puts("cpuid: yes");
#endif
#ifdef TALLY_AVX2
  puts("avx2: yes");
#endif
#ifdef TALLY_CUDA
  puts("cuda: yes");
#endif
}

}  // namespace tally
