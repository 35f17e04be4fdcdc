// The second part of each dispatcher: the choice of a variant, and the entry points.
// dispatch_tool adds the library's own tables after it.
//
// An entry point jumps through a slot. The slot first leads to bzconf_first_call, which keeps the
// arguments safe while bzconf_bind fills it in. An ifunc would choose too early to read the
// environment, or to run under a sanitizer.

typedef void (*bzconf_function)(void);
typedef void (*bzconf_initialiser)(int, char**, char**);

struct bzconf_list {
  const bzconf_initialiser* first;  // NULL ends an array of lists.
  size_t count;
};

// An address in a shared variable, which must lead into the chosen variant. See dispatch_redirect.h.
struct bzconf_redirect {
  char* place;  // NULL ends an array of them.
  const char *from, *to;
};

struct bzconf_variant {
  const char* level;
  const bzconf_function* functions;
  const struct bzconf_list *initialisers, *finalisers;
  const struct bzconf_redirect* redirects;
};

struct bzconf_slot {
  bzconf_function target;
  size_t index;
};

#define BZCONF_FUNCTION(name, symbol) extern void name(void) __asm__(symbol)
#define BZCONF_LIST(name, symbol) extern const bzconf_initialiser name[] __asm__(symbol)
#define BZCONF_ADDRESS(name, symbol) extern char name[] __asm__(symbol)

// Best first. The last needs nothing.
static const struct bzconf_variant* bzconf_variants(void);

static const struct bzconf_variant* bzconf_chosen;  // Set once its initialisers have run.
static __thread const struct bzconf_variant* bzconf_starting;  // Set while this thread runs them.
static pthread_mutex_t bzconf_mutex = PTHREAD_MUTEX_INITIALIZER;

static const struct bzconf_variant* bzconf_best(void) {
  const bzconf_features allowed = bzconf_allowed();
  for (const struct bzconf_variant* variant = bzconf_variants();; ++variant) {
    bzconf_features needed;
    bzconf_parse(variant->level, &needed);
    if (!(needed & ~allowed) && bzconf_supports(needed)) return variant;
  }
}

// Chooses, and runs that variant's initialisers, unless another thread has got there first.
static void bzconf_start(int argc, char** argv, char** envp) {
  pthread_mutex_lock(&bzconf_mutex);
  if (!__atomic_load_n(&bzconf_chosen, __ATOMIC_RELAXED)) {
    bzconf_starting = bzconf_best();
    for (const struct bzconf_redirect* it = bzconf_starting->redirects; it->place; ++it) {
      if (!memcmp(it->place, &it->from, sizeof it->from)) memcpy(it->place, &it->to, sizeof it->to);
    }
    for (const struct bzconf_list* list = bzconf_starting->initialisers; list->first; ++list) {
      for (size_t i = 0; i < list->count; ++i) list->first[i](argc, argv, envp);
    }
    __atomic_store_n(&bzconf_chosen, bzconf_starting, __ATOMIC_RELEASE);
    bzconf_starting = NULL;
  }
  pthread_mutex_unlock(&bzconf_mutex);
}

// glibc passes main's arguments to each initialiser.
__attribute__((constructor)) static void bzconf_at_start(int argc, char** argv, char** envp) {
  bzconf_start(argc, argv, envp);
}

__attribute__((destructor)) static void bzconf_at_exit(void) {
  const struct bzconf_variant* chosen = __atomic_load_n(&bzconf_chosen, __ATOMIC_ACQUIRE);
  if (!chosen) return;
  const struct bzconf_list* list = chosen->finalisers;
  while (list->first) ++list;
  while (list != chosen->finalisers) {
    --list;
    for (size_t i = list->count; i > 0; --i) ((bzconf_function)list->first[i - 1])();
  }
}

// ThreadSanitizer cannot see that a jump through a filled slot comes after the initialisers.
#if defined(__SANITIZE_THREAD__)
#define BZCONF_KEEPS_SLOTS_EMPTY
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define BZCONF_KEEPS_SLOTS_EMPTY
#endif
#endif

static bzconf_function bzconf_bind(struct bzconf_slot* slot) __asm__("bzconf_bind");

__attribute__((used)) static bzconf_function bzconf_bind(struct bzconf_slot* slot) {
  // An initialiser may call an entry point by way of another library. Other threads still wait.
  if (bzconf_starting) return bzconf_starting->functions[slot->index];
  if (!__atomic_load_n(&bzconf_chosen, __ATOMIC_ACQUIRE)) {  // The caller is an earlier initialiser.
    static char* no_arguments[] = {NULL};
    bzconf_start(0, no_arguments, environ);
  }
  const bzconf_function target = __atomic_load_n(&bzconf_chosen, __ATOMIC_ACQUIRE)->functions[slot->index];
#ifndef BZCONF_KEEPS_SLOTS_EMPTY
  __atomic_store_n(&slot->target, target, __ATOMIC_RELEASE);
#endif
  return target;
}

#if defined(__x86_64__)

#ifdef __CET__
#define BZCONF_LANDING "endbr64\n"
#else
#define BZCONF_LANDING ""
#endif

// An argument may be as wide as the vectors of the build's own level.
#if defined(__AVX512F__)
#define BZCONF_MOVE "vmovups"
#define BZCONF_VECTOR "%zmm"
#elif defined(__AVX__)
#define BZCONF_MOVE "vmovups"
#define BZCONF_VECTOR "%ymm"
#else
#define BZCONF_MOVE "movups"
#define BZCONF_VECTOR "%xmm"
#endif

// r11 holds the slot. A variadic call counts its vectors in rax.
#define BZCONF_FIRST_CALL                                                                      \
  "push %rbp\n .cfi_def_cfa_offset 16\n .cfi_offset %rbp, -16\n"                               \
  "mov %rsp, %rbp\n .cfi_def_cfa_register %rbp\n"                                              \
  ".irp r, rdi, rsi, rdx, rcx, r8, r9, rax, r10\n push %\\r\n .endr\n"                         \
  "sub $512, %rsp\n"                                                                           \
  ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n" BZCONF_MOVE " " BZCONF_VECTOR "\\n, \\n*64(%rsp)\n .endr\n" \
  "mov %r11, %rdi\n call bzconf_bind\n mov %rax, %r11\n"                                       \
  ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n" BZCONF_MOVE " \\n*64(%rsp), " BZCONF_VECTOR "\\n\n .endr\n" \
  "add $512, %rsp\n"                                                                           \
  ".irp r, r10, rax, r9, r8, rcx, rdx, rsi, rdi\n pop %\\r\n .endr\n"                          \
  "pop %rbp\n .cfi_def_cfa %rsp, 8\n"                                                          \
  "jmp *%r11\n"

#define BZCONF_JUMP(slot, unbound) \
  BZCONF_LANDING "jmp *" slot "(%rip)\n" unbound ":\n" BZCONF_LANDING "lea " slot "(%rip), %r11\n jmp bzconf_first_call\n"

#else

// x17 holds the slot. x8 points to a result that is returned in memory.
#define BZCONF_FIRST_CALL                                                                     \
  "stp x29, x30, [sp, -224]!\n .cfi_def_cfa_offset 224\n"                                     \
  ".cfi_offset x29, -224\n .cfi_offset x30, -216\n mov x29, sp\n"                             \
  "stp x0, x1, [sp, 16]\n stp x2, x3, [sp, 32]\n stp x4, x5, [sp, 48]\n"                      \
  "stp x6, x7, [sp, 64]\n str x8, [sp, 80]\n"                                                 \
  "stp q0, q1, [sp, 96]\n stp q2, q3, [sp, 128]\n stp q4, q5, [sp, 160]\n stp q6, q7, [sp, 192]\n" \
  "mov x0, x17\n bl bzconf_bind\n mov x16, x0\n"                                              \
  "ldp x0, x1, [sp, 16]\n ldp x2, x3, [sp, 32]\n ldp x4, x5, [sp, 48]\n"                      \
  "ldp x6, x7, [sp, 64]\n ldr x8, [sp, 80]\n"                                                 \
  "ldp q0, q1, [sp, 96]\n ldp q2, q3, [sp, 128]\n ldp q4, q5, [sp, 160]\n ldp q6, q7, [sp, 192]\n" \
  "ldp x29, x30, [sp], 224\n .cfi_def_cfa_offset 0\n .cfi_restore x29\n .cfi_restore x30\n"   \
  "br x16\n"

// `hint 34` is `bti c`, which older CPUs skip. `ldar` orders the call after the initialisers.
#define BZCONF_JUMP(slot, unbound)                                                            \
  "hint 34\n adrp x17, " slot "\n add x17, x17, :lo12:" slot "\n ldar x16, [x17]\n br x16\n" \
  unbound ":\n hint 34\n b bzconf_first_call\n"

#endif

#define BZCONF_ASSEMBLY(name, code)                                                              \
  __asm__(".pushsection .text\n .p2align 4\n .type " name ", %function\n" name ":\n"             \
          ".cfi_startproc\n" code ".cfi_endproc\n .size " name ", . - " name "\n .popsection\n")

BZCONF_ASSEMBLY("bzconf_first_call", BZCONF_FIRST_CALL);

#define BZCONF_ENTRY(name, index, visibility)                                                    \
  __asm__(".globl " name "\n" visibility " " name "\n .pushsection .data\n .p2align 3\n"         \
          ".Lbzconf_slot" index ": .quad .Lbzconf_unbound" index ", " index "\n .popsection\n"); \
  BZCONF_ASSEMBLY(name, BZCONF_JUMP(".Lbzconf_slot" index, ".Lbzconf_unbound" index))
