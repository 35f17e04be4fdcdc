#include "examples/simd/dot.h"

float dot(const float* a, const float* b, std::size_t count) {
  // A compiler may not reorder a sum of floats, but it can keep separate sums in vectors.
  constexpr std::size_t kSums = 32;
  float sums[kSums] = {};
  std::size_t i = 0;
  for (; i + kSums <= count; i += kSums) {
    for (std::size_t j = 0; j < kSums; ++j) sums[j] += a[i + j] * b[i + j];
  }
  float total = 0;
  for (; i < count; ++i) total += a[i] * b[i];
  for (float sum : sums) total += sum;
  return total;
}

const char* dot_level() {
#if defined(__AVX512F__)
  return "avx512";
#elif defined(__AVX2__)
  return "avx2";
#elif defined(__ARM_FEATURE_SVE)
  return "sve";
#else
  return "baseline";
#endif
}
