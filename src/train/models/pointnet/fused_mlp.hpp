#pragma once

#include <vector>

#include <ATen/core/Tensor.h>

// The per-point MLP of the kernels module, as operations that LibTorch can differentiate.

#include "train/models/affine_map.hpp"

namespace frustum {

/// Whether `points` are T x N x C in fp32 on a CPU that has the kernels.
bool CanFuse(const at::Tensor& points);

/// T x N x outputs, with a ReLU between the maps but none after the last.
at::Tensor FusedMap(const at::Tensor& points, const std::vector<AffineMap>& maps);

/// T x outputs: the ReLU of the maximum of FusedMap() over the points. `mask` is undefined, or
/// T x N and true for the points that count.
at::Tensor FusedPool(const at::Tensor& points, const at::Tensor& mask,
                     const std::vector<AffineMap>& maps);

}  // namespace frustum
