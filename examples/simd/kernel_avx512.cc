#include <immintrin.h>

#include "examples/simd/kernel.h"

const char* KernelName() { return "avx512"; }

int Sum(const int* values, std::size_t count) {
  __m512i lanes = _mm512_setzero_si512();
  for (std::size_t i = 0; i < count; i += 16) {
    lanes = _mm512_add_epi32(lanes, _mm512_loadu_si512(values + i));
  }
  return _mm512_reduce_add_epi32(lanes);
}
