#pragma once

#include <string_view>

#include <ATen/core/Tensor.h>

namespace frustum {

/// One weighted term of a loss, averaged over the batch. The loss is the sum of its terms.
struct LossTerm {
  std::string_view name;
  at::Tensor value;
};

}  // namespace frustum
