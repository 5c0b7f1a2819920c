#pragma once

#include <ATen/core/Tensor.h>

namespace frustum {

struct AffineMap {
  at::Tensor weight;  ///< outputs x inputs
  at::Tensor bias;    ///< outputs; or T x outputs, for a bias that differs from tile to tile.
};

}  // namespace frustum
