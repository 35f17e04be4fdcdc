#include <immintrin.h>

#include "examples/simd/kernel.h"

const char* KernelName() { return "avx2"; }

int Sum(const int* values, std::size_t count) {
  __m256i lanes = _mm256_setzero_si256();
  for (std::size_t i = 0; i < count; i += 8) {
    lanes = _mm256_add_epi32(lanes, _mm256_loadu_si256(reinterpret_cast<const __m256i*>(values + i)));
  }
  lanes = _mm256_hadd_epi32(lanes, lanes);
  lanes = _mm256_hadd_epi32(lanes, lanes);
  return _mm256_extract_epi32(lanes, 0) + _mm256_extract_epi32(lanes, 4);
}
