#include <immintrin.h>

#include "examples/simd/kernel.h"

const char* KernelName() { return "avx"; }

int Sum(const int* values, std::size_t count) {
  // AVX has no 256-bit integer sums, so this one adds floats.
  __m256 lanes = _mm256_setzero_ps();
  for (std::size_t i = 0; i < count; i += 8) {
    const __m256i next = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(values + i));
    lanes = _mm256_add_ps(lanes, _mm256_cvtepi32_ps(next));
  }
  float sum = 0;
  for (int lane = 0; lane < 8; ++lane) sum += lanes[lane];
  return static_cast<int>(sum);
}
