#pragma once

#include <cstddef>

// The name of the kernel that select() chose.
const char* KernelName();

// The sum of `count` values, where `count` is a multiple of 16.
int Sum(const int* values, std::size_t count);
