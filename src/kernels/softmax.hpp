#pragma once

#include <cstddef>

namespace frustum {

/// Replaces each of `count` values by exp(value - the largest), and returns their new sum. A
/// softmax is those values over that sum. A NaN among the values makes the sum a NaN.
float ExponentiateRow(float* values, std::ptrdiff_t count);

}  // namespace frustum
