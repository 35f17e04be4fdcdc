#pragma once

#include <stddef.h>
#include <stdint.h>

extern "C" {

uint32_t tally_sum(const unsigned char* bytes, size_t count);

// The level of the variant that runs.
const char* tally_sum_level();
}
