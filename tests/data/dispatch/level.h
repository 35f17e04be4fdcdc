// USE_LEVEL runs an instruction that any lower CPU lacks, whatever the optimiser does.
#pragma once

#if defined(__AVX512F__)
#define LEVEL "avx512"
#define USE_LEVEL() __asm__ volatile("vpxord %%zmm7, %%zmm7, %%zmm7" ::: "xmm7")
#elif defined(__AVX2__) && defined(__AES__)
#define LEVEL "avx2+aes"
#define USE_LEVEL() __asm__ volatile("vpaddd %%ymm7, %%ymm7, %%ymm7; vaesenc %%xmm7, %%xmm7, %%xmm7" ::: "xmm7")
#elif defined(__AVX2__)
#define LEVEL "avx2"
#define USE_LEVEL() __asm__ volatile("vpaddd %%ymm7, %%ymm7, %%ymm7" ::: "xmm7")
#elif defined(__AVX__)
#define LEVEL "avx"
#define USE_LEVEL() __asm__ volatile("vaddps %%ymm7, %%ymm7, %%ymm7" ::: "xmm7")
#elif defined(__ARM_FEATURE_SVE2)
#define LEVEL "armv9-a"
#define USE_LEVEL() __asm__ volatile("addp z7.s, p0/m, z7.s, z7.s" ::: "v7")
#elif defined(__ARM_FEATURE_SVE)
#define LEVEL "sve"
#define USE_LEVEL() __asm__ volatile("rdvl x9, 1" ::: "x9")
#elif defined(__ARM_FEATURE_DOTPROD)
#define LEVEL "dotprod"
#define USE_LEVEL() __asm__ volatile("sdot v7.4s, v7.16b, v7.16b" ::: "v7")
#else
#define LEVEL "baseline"
#define USE_LEVEL() (void)0
#endif
