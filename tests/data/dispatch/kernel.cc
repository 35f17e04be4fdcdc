#include "kernel.h"

#include <cstdarg>
#include <cstdio>

#include "shared.h"

namespace {

struct Start {
  Start() : level(TemplateLevel<int>()) { Note(level.c_str()); }
  std::string level;
} start;

__attribute__((constructor(200))) void Early() {
  USE_LEVEL();
  Note("first");
}

__attribute__((destructor)) void Late() {
  USE_LEVEL();
  std::printf("finalised %s\n", LEVEL);
}

}  // namespace

const char* variant() { return start.level.c_str(); }

const char* problem() {
  const Shape shape;
  if (VirtualLevel(&shape) != std::string(LEVEL)) return "the variant has another level's vtable";
  if (OneScratch().size != sizeof LEVEL) return "the variant has another level's scratch";
  if (Once<int>::constructions + Once<int>::temporary != 1 + 2) return "a static member was initialised twice";
  return FROM_COPTS;
}

void touch() {
  Diary() += " kernel";
  ++Singleton().touches;
  ++PerThread();
}

void refuse() { throw Refusal(LEVEL); }

Wide mix(long a, long b, long c, long d, long e, long f, long g, long h, long i, double p, double q, double r,
         double s, double t, double u, double v, double w, double x) {
  long integers = 0, reals = 0;
  for (long digit : {a, b, c, d, e, f, g, h, i}) integers = integers * 10 + digit;
  for (double digit : {p, q, r, s, t, u, v, w, x}) reals = reals * 10 + static_cast<long>(digit);
  return {{integers, reals, 0, 0}};
}

double add_all(int count, ...) {
  va_list values;
  va_start(values, count);
  double sum = 0;
  while (count--) sum += va_arg(values, double);
  va_end(values);
  return sum;
}
