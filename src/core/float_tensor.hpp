#pragma once

#include <cstdint>
#include <vector>

namespace frustum {

/// An input or an output of an image network, with its values in row-major order.
struct FloatTensor {
  std::vector<std::int64_t> shape;
  std::vector<float> values;
};

}  // namespace frustum
