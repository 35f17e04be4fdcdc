#include <stdio.h>

#include "tally/tally.h"

int main() {
  const unsigned char digits[] = "123456789";
  tally::Counter counter = {};
  tally::Add(&counter, digits, 9);
  printf("total: %u\n", counter.total);
  printf("checksum: %x\n", tally::Checksum(digits, 9));
  printf("counter in the consumer: %zu\n", sizeof counter);
  tally::Describe();
}
