#pragma once

#include "kernels/simd.hpp"

namespace frustum {

/// Multiply() that skips the zeros of `left`, if they are enough to save time. After a ReLU, most
/// values often are zero. With finite factors it gives the same values as Multiply(). The values of
/// a row of `left` must be consecutive, and so must those of a panel of `right`. No finish is
/// kGate.
void MultiplySkippingZeros(const Product& product, float* out);

}  // namespace frustum
