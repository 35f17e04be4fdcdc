#include <arm_neon.h>

#include "examples/simd/kernel.h"

const char* KernelName() { return "neon"; }

int Sum(const int* values, std::size_t count) {
  int32x4_t lanes = vdupq_n_s32(0);
  for (std::size_t i = 0; i < count; i += 4) lanes = vaddq_s32(lanes, vld1q_s32(values + i));
  return vaddvq_s32(lanes);
}
