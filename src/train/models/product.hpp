#pragma once

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>

namespace frustum {

/// The product along the last dimension, which has a few entries. Tensor::prod() is no choice: on a
/// GPU, LibTorch compiles that operator at its first use, which stalls and needs NVRTC's libraries.
inline at::Tensor ProductOfLast(const at::Tensor& factors) {
  at::Tensor product = factors.select(-1, 0);
  for (std::int64_t k = 1; k < factors.size(-1); ++k) product = product * factors.select(-1, k);
  return product;
}

}  // namespace frustum
