#pragma once

#include <stddef.h>
#include <stdint.h>

namespace tally {

// Returns false where there is no GPU that works.
bool SumOnGpu(const unsigned char* bytes, size_t count, uint32_t* sum);

}  // namespace tally
