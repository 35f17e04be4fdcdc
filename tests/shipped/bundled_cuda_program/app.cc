#include <cstdio>
#include <outer.h>
int Runtime();
int main() {
  int threads = 0;
#pragma omp parallel num_threads(3) reduction(+ : threads)
  threads += 1;
  std::printf("%d %d %d", threads, outer(), Runtime() >= 0);
}
