#include "examples/layer/layer.h"

#include <cmath>
#include <numeric>

#include "bzconf/config.h"

Vector ApplyOnCpu(const Vector& weights, const Vector& x) {
  Vector y;
  for (auto row = weights.begin(); row != weights.end(); row += x.size()) {
    const float sum = std::inner_product(x.begin(), x.end(), row, 0.0f);
    y.push_back(0.5f * sum * (1 + std::erf(sum / std::sqrt(2.0f))));
  }
  return y;
}

Vector ApplyLayer(const Vector& weights, const Vector& x) {
#if HAVE_CUBLAS
  if (Vector y; ApplyOnGpu(weights, x, &y)) return y;
#endif
  return ApplyOnCpu(weights, x);
}
