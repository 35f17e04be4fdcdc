#include "tally/sum.h"

uint32_t tally_sum(const unsigned char* bytes, size_t count) {
  uint32_t sum = 0;
  for (size_t i = 0; i < count; ++i) sum += bytes[i];
  return sum;
}

const char* tally_sum_level() {
#if defined(__AVX2__)
  return "avx2";
#elif defined(__ARM_FEATURE_SVE)
  return "sve";
#else
  return "baseline";
#endif
}
