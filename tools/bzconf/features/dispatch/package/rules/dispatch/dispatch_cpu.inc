// The second part of each dispatcher: what the CPU and the system offer.

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BZCONF_COUNT(array) (sizeof(array) / sizeof((array)[0]))

// `bzconf audit` knows by this section that the checks in it guard the variants, and nothing else.
#define BZCONF_ASKS_CPU __attribute__((noinline, section("bzconf.dispatch")))

#if defined(__x86_64__)

#include <cpuid.h>
#include <sys/syscall.h>

BZCONF_ASKS_CPU static int bzconf_cpuid(unsigned leaf, unsigned subleaf, unsigned which, unsigned bit) {
  // A virtual machine takes microseconds over each CPUID, and most features share an answer.
  static struct {
    unsigned leaf, subleaf, registers[4];
  } answers[8];
  size_t i = 0;
  while (answers[i].leaf && (answers[i].leaf != leaf || answers[i].subleaf != subleaf)) ++i;
  if (!answers[i].leaf) {
    unsigned highest, ebx, ecx, edx, *registers = answers[i].registers;
    answers[i].leaf = leaf;
    answers[i].subleaf = subleaf;
    __cpuid(leaf & 0x80000000, highest, ebx, ecx, edx);
    if (leaf <= highest) __cpuid_count(leaf, subleaf, registers[0], registers[1], registers[2], registers[3]);
  }
  return answers[i].registers[which] >> bit & 1;
}

BZCONF_ASKS_CPU static unsigned bzconf_saved_registers(void) {
  unsigned low = 0, high = 0;
  if (bzconf_cpuid(1, 0, BZCONF_ECX, 27)) __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
}

static int bzconf_supports(bzconf_features needed) {
  for (size_t i = 0; i < BZCONF_COUNT(bzconf_places); ++i) {
    const unsigned* place = bzconf_places[i];
    if (needed >> i & 1 && !bzconf_cpuid(place[0], place[1], place[2], place[3])) return 0;
  }
  unsigned wanted = 0;
  if (needed & BZCONF_NEEDS_XSAVE) wanted |= 0x1;
  if (needed & BZCONF_NEEDS_AVX) wanted |= 0x6;
  if (needed & BZCONF_NEEDS_AVX512F) wanted |= 0xe0;
  if (needed & BZCONF_NEEDS_AMX_TILE) wanted |= 0x60000;
  if (wanted && (bzconf_saved_registers() & wanted) != wanted) return 0;
  // Linux lets a process use the tiles once it has asked: ARCH_REQ_XCOMP_PERM, XFEATURE_XTILEDATA.
  return !(needed & BZCONF_NEEDS_AMX_TILE) || syscall(SYS_arch_prctl, 0x1023, 18) == 0;
}

#else

#include <sys/auxv.h>

// glibc's second name for getauxval lets `bzconf audit` tell this check from the program's own.
#ifdef __GLIBC__
extern unsigned long __getauxval(unsigned long);
#define getauxval __getauxval
#endif

BZCONF_ASKS_CPU static int bzconf_supports(bzconf_features needed) {
  const uint64_t offered = (uint32_t)getauxval(AT_HWCAP) | (uint64_t)getauxval(AT_HWCAP2) << 32;
  for (size_t i = 0; i < BZCONF_COUNT(bzconf_places); ++i) {
    if (needed >> i & 1 && !(offered >> bzconf_places[i] & 1)) return 0;
  }
  return 1;
}

#endif

// The row for what `text` has ahead of any `+`. Case does not count, and `_` is as good as `-`.
static const struct bzconf_word* bzconf_find(const struct bzconf_word* row, const char* text) {
  const size_t length = strcspn(text, "+");
  for (; row->text; ++row) {
    size_t i = 0;
    for (; i < length; ++i) {
      const char lower = text[i] >= 'A' && text[i] <= 'Z' ? text[i] - 'A' + 'a' : text[i];
      if (row->text[i] != (lower == '_' ? '-' : lower)) break;
    }
    if (i == length && !row->text[i]) return row;
  }
  return NULL;
}

// Returns whether `text` is a level of this CPU family, with any extensions.
static int bzconf_parse(const char* text, bzconf_features* features) {
  const struct bzconf_word* word = bzconf_find(bzconf_levels, text);
  for (*features = 0; word; word = bzconf_find(bzconf_extensions, ++text)) {
    *features |= word->meaning;
    text = strchr(text, '+');
    if (!text) return 1;
  }
  return 0;
}

// The features that BZCONF_MAX_CPU allows.
static bzconf_features bzconf_allowed(void) {
  const char* text = getenv("BZCONF_MAX_CPU");
  bzconf_features allowed;
  if (!text || !*text || bzconf_find(bzconf_other_families, text)) return ~(bzconf_features)0;
  if (bzconf_parse(text, &allowed)) return allowed;
  fprintf(stderr,
          "BZCONF_MAX_CPU=%.60s is not a CPU level, so the lowest is used. "
          "Fix: name one, such as baseline, avx2+aes or sve.\n",
          text);
  return 0;
}
