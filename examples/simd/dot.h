#pragma once

#include <cstddef>

extern "C" {

float dot(const float* a, const float* b, std::size_t count);

// The level of the variant that runs.
const char* dot_level();
}
