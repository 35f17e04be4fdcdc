#pragma once

// Computes y = a * x + y on a GPU. Returns null, or else the reason why it could not.
const char* SaxpyOnGpu(float a, const float* x, float* y, int count);
