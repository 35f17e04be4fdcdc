#pragma once

#include <vector>

using Vector = std::vector<float>;

// `weights` has a row of x.size() values for each value of the result.
Vector ApplyLayer(const Vector& weights, const Vector& x);

Vector ApplyOnCpu(const Vector& weights, const Vector& x);

// Returns false if there is no GPU, or if it fails.
bool ApplyOnGpu(const Vector& weights, const Vector& x, Vector* y);
