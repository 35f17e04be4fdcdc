// The start of each dispatcher: what each level needs. bzconf's tools/regenerate writes this.

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <stddef.h>
#include <stdint.h>

// A set of features has one bit for each row of bzconf_places.
typedef uint64_t bzconf_features;

struct bzconf_word {
  const char* text;
  bzconf_features meaning;
};

#if defined(__x86_64__)

enum { BZCONF_EAX, BZCONF_EBX, BZCONF_ECX, BZCONF_EDX };

// CPUID's leaf, subleaf, register and bit.
static const unsigned bzconf_places[][4] = {
    {0x80000001, 0, BZCONF_ECX, 6},  // sse4a
    {0x1, 0, BZCONF_ECX, 23},  // popcnt
    {0x1, 0, BZCONF_ECX, 13},  // cx16
    {0x80000001, 0, BZCONF_ECX, 0},  // lahf_lm
    {0x1, 0, BZCONF_ECX, 26},  // xsave
    {0x1, 0, BZCONF_ECX, 29},  // f16c
    {0x7, 0, BZCONF_EBX, 3},  // bmi1
    {0x7, 0, BZCONF_EBX, 8},  // bmi2
    {0x80000001, 0, BZCONF_ECX, 5},  // abm
    {0x1, 0, BZCONF_ECX, 22},  // movbe
    {0x80000001, 0, BZCONF_ECX, 16},  // fma4
    {0x80000001, 0, BZCONF_ECX, 11},  // xop
    {0x80000001, 0, BZCONF_ECX, 21},  // tbm
    {0x1, 0, BZCONF_ECX, 25},  // aes
    {0x1, 0, BZCONF_ECX, 1},  // pclmulqdq
    {0x7, 0, BZCONF_EBX, 29},  // sha_ni
    {0x7, 0, BZCONF_EBX, 19},  // adx
    {0x1, 0, BZCONF_ECX, 30},  // rdrand
    {0x7, 0, BZCONF_EBX, 18},  // rdseed
    {0x7, 0, BZCONF_ECX, 22},  // rdpid
    {0x7, 0, BZCONF_EBX, 0},  // fsgsbase
    {0x80000001, 0, BZCONF_ECX, 8},  // 3dnowprefetch
    {0x7, 0, BZCONF_EBX, 23},  // clflushopt
    {0x7, 0, BZCONF_EBX, 24},  // clwb
    {0xd, 1, BZCONF_EAX, 0},  // xsaveopt
    {0xd, 1, BZCONF_EAX, 1},  // xsavec
    {0x7, 0, BZCONF_ECX, 8},  // gfni
    {0x7, 0, BZCONF_ECX, 9},  // vaes
    {0x7, 0, BZCONF_ECX, 10},  // vpclmulqdq
    {0x7, 1, BZCONF_EAX, 4},  // avx_vnni
    {0x7, 1, BZCONF_EAX, 23},  // avx_ifma
    {0x7, 1, BZCONF_EDX, 4},  // avx_vnni_int8
    {0x7, 0, BZCONF_EBX, 27},  // avx512er
    {0x7, 0, BZCONF_EBX, 26},  // avx512pf
    {0x7, 0, BZCONF_EBX, 21},  // avx512ifma
    {0x7, 0, BZCONF_ECX, 1},  // avx512vbmi
    {0x7, 0, BZCONF_ECX, 6},  // avx512_vbmi2
    {0x7, 0, BZCONF_ECX, 11},  // avx512_vnni
    {0x7, 0, BZCONF_ECX, 12},  // avx512_bitalg
    {0x7, 0, BZCONF_ECX, 14},  // avx512_vpopcntdq
    {0x7, 1, BZCONF_EAX, 5},  // avx512_bf16
    {0x7, 0, BZCONF_EDX, 23},  // avx512_fp16
    {0x7, 0, BZCONF_EDX, 24},  // amx_tile
    {0x7, 0, BZCONF_EDX, 25},  // amx_int8
    {0x7, 0, BZCONF_EDX, 22},  // amx_bf16
    {0x1, 0, BZCONF_ECX, 0},  // pni
    {0x1, 0, BZCONF_ECX, 9},  // ssse3
    {0x1, 0, BZCONF_ECX, 19},  // sse4_1
    {0x1, 0, BZCONF_ECX, 20},  // sse4_2
    {0x1, 0, BZCONF_ECX, 28},  // avx
    {0x1, 0, BZCONF_ECX, 12},  // fma
    {0x7, 0, BZCONF_EBX, 5},  // avx2
    {0x7, 0, BZCONF_EBX, 16},  // avx512f
    {0x7, 0, BZCONF_EBX, 28},  // avx512cd
    {0x7, 0, BZCONF_EBX, 17},  // avx512dq
    {0x7, 0, BZCONF_EBX, 31},  // avx512vl
    {0x7, 0, BZCONF_EBX, 30},  // avx512bw
};

static const struct bzconf_word bzconf_levels[] = {
    {"baseline", 0x0},
    {"x86-64-v2", 0x1e0000000000e},
    {"avx", 0x3e0000000001e},
    {"avx2", 0xfe000000003fe},
    {"avx512", 0x1ffe000000003fe},
    {"x86-64-v1", 0x0},
    {"sse4.2", 0x1e0000000000e},
    {"sse4-2", 0x1e0000000000e},
    {"x86-64-v3", 0xfe000000003fe},
    {"x86-64-v4", 0x1ffe000000003fe},
    {"avx-512", 0x1ffe000000003fe},
    {NULL, 0},
};

static const struct bzconf_word bzconf_extensions[] = {
    {"sse3", 0x200000000000},
    {"pni", 0x200000000000},
    {"ssse3", 0x600000000000},
    {"sse4.1", 0xe00000000000},
    {"sse4-1", 0xe00000000000},
    {"sse4.2", 0x1e00000000000},
    {"sse4-2", 0x1e00000000000},
    {"sse4a", 0x200000000001},
    {"popcnt", 0x2},
    {"cx16", 0x4},
    {"sahf", 0x8},
    {"lahf-lm", 0x8},
    {"xsave", 0x10},
    {"avx", 0x3e00000000010},
    {"avx2", 0xbe00000000010},
    {"fma", 0x7e00000000010},
    {"f16c", 0x3e00000000030},
    {"bmi", 0x40},
    {"bmi1", 0x40},
    {"bmi2", 0x80},
    {"lzcnt", 0x100},
    {"abm", 0x100},
    {"movbe", 0x200},
    {"fma4", 0x3e00000000411},
    {"xop", 0x3e00000000c11},
    {"tbm", 0x1000},
    {"aes", 0x2000},
    {"pclmul", 0x4000},
    {"pclmulqdq", 0x4000},
    {"sha", 0x8000},
    {"sha-ni", 0x8000},
    {"adx", 0x10000},
    {"rdrnd", 0x20000},
    {"rdrand", 0x20000},
    {"rdseed", 0x40000},
    {"rdpid", 0x80000},
    {"fsgsbase", 0x100000},
    {"prfchw", 0x200000},
    {"3dnowprefetch", 0x200000},
    {"clflushopt", 0x400000},
    {"clwb", 0x800000},
    {"xsaveopt", 0x1000010},
    {"xsavec", 0x2000010},
    {"gfni", 0x4000000},
    {"vaes", 0xbe00008002010},
    {"vpclmulqdq", 0x3e00010004010},
    {"avxvnni", 0xbe00020000010},
    {"avx-vnni", 0xbe00020000010},
    {"avxifma", 0xbe00040000010},
    {"avx-ifma", 0xbe00040000010},
    {"avxvnniint8", 0xbe00080000010},
    {"avx-vnni-int8", 0xbe00080000010},
    {"avx512f", 0x1fe00000000030},
    {"avx512cd", 0x3fe00000000030},
    {"avx512er", 0x1fe00100000030},
    {"avx512pf", 0x1fe00200000030},
    {"avx512bw", 0x11fe00000000030},
    {"avx512dq", 0x5fe00000000030},
    {"avx512vl", 0x9fe00000000030},
    {"avx512ifma", 0x1fe00400000030},
    {"avx512vbmi", 0x11fe00800000030},
    {"avx512vbmi2", 0x11fe01000000030},
    {"avx512-vbmi2", 0x11fe01000000030},
    {"avx512vnni", 0x1fe02000000030},
    {"avx512-vnni", 0x1fe02000000030},
    {"avx512bitalg", 0x11fe04000000030},
    {"avx512-bitalg", 0x11fe04000000030},
    {"avx512vpopcntdq", 0x1fe08000000030},
    {"avx512-vpopcntdq", 0x1fe08000000030},
    {"avx512bf16", 0x11fe10000000030},
    {"avx512-bf16", 0x11fe10000000030},
    {"avx512fp16", 0x1dfe20000000030},
    {"avx512-fp16", 0x1dfe20000000030},
    {"amx-tile", 0x40000000000},
    {"amx-int8", 0xc0000000000},
    {"amx-bf16", 0x140000000000},
    {NULL, 0},
};

static const struct bzconf_word bzconf_other_families[] = {
    {"armv8-a", 0},
    {"armv8.2-a", 0},
    {"armv8.4-a", 0},
    {"armv9-a", 0},
    {"dotprod", 0},
    {"fp16", 0},
    {"bf16", 0},
    {"i8mm", 0},
    {"sve", 0},
    {"sve2", 0},
    {"rvv", 0},
    {NULL, 0},
};

// These are of no use unless the system saves their registers. Every level that is built on one
// of them needs that one too.
#define BZCONF_NEEDS_XSAVE 0x10
#define BZCONF_NEEDS_AVX 0x2000000000000
#define BZCONF_NEEDS_AVX512F 0x10000000000000
#define BZCONF_NEEDS_AMX_TILE 0x40000000000

#else

// The bit of AT_HWCAP, or from 32 on, of AT_HWCAP2.
static const unsigned bzconf_places[] = {
    3,  // aes
    6,  // sha2
    7,  // crc32
    8,  // atomics
    12,  // asimdrdm
    16,  // dcpop
    10,  // asimdhp
    20,  // asimddp
    13,  // jscvt
    14,  // fcma
    15,  // lrcpc
    26,  // ilrcpc
    27,  // flagm
    29,  // sb
    32,  // dcpodp
    39,  // flagm2
    40,  // frint
    46,  // bf16
    45,  // i8mm
    22,  // sve
    33,  // sve2
};

static const struct bzconf_word bzconf_levels[] = {
    {"baseline", 0x0},
    {"armv8-a", 0x0},
    {"armv8.2-a", 0x3c},
    {"armv8.4-a", 0x1fbc},
    {"armv9-a", 0x19fffc},
    {"dotprod", 0xbc},
    {"fp16", 0x7c},
    {"bf16", 0x2003c},
    {"i8mm", 0x4003c},
    {"sve", 0x8007c},
    {"sve2", 0x18007c},
    {NULL, 0},
};

static const struct bzconf_word bzconf_extensions[] = {
    {"crc", 0x4},
    {"crc32", 0x4},
    {"lse", 0x8},
    {"atomics", 0x8},
    {"aes", 0x1},
    {"sha2", 0x2},
    {"fp16", 0x7c},
    {"asimdhp", 0x7c},
    {"dotprod", 0xbc},
    {"asimddp", 0xbc},
    {"bf16", 0x2003c},
    {"i8mm", 0x4003c},
    {"sve", 0x8007c},
    {"sve2", 0x18007c},
    {NULL, 0},
};

static const struct bzconf_word bzconf_other_families[] = {
    {"x86-64-v2", 0},
    {"avx", 0},
    {"avx2", 0},
    {"avx512", 0},
    {"x86-64-v1", 0},
    {"sse4.2", 0},
    {"sse4-2", 0},
    {"x86-64-v3", 0},
    {"x86-64-v4", 0},
    {"avx-512", 0},
    {"rvv", 0},
    {NULL, 0},
};

#endif
