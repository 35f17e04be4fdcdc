#pragma once

#include <stddef.h>
#include <stdint.h>

#include "tally/config.h"

namespace tally {

// Its layout follows an option, so the library and its users must see the same config.h.
struct Counter {
  uint32_t total;
#ifdef TALLY_LOGGING
  char last_addition[68];
#endif
};

void Add(Counter* counter, const unsigned char* bytes, size_t count);

uint32_t Checksum(const unsigned char* bytes, size_t count);

// Prints how the library was built.
void Describe();

}  // namespace tally
