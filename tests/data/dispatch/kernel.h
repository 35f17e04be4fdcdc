#pragma once

struct Wide {
  long values[4];
};

extern "C" {
const char* variant();
const char* variant_of_c();
const char* problem();
void touch();
void refuse();
Wide mix(long a, long b, long c, long d, long e, long f, long g, long h, long i, double p, double q, double r,
         double s, double t, double u, double v, double w, double x);
double add_all(int count, ...);
}

// Defined by a library that the kernel depends on.
void Note(const char* event);
const char* Notes();
