#pragma once

#include <ATen/core/Tensor.h>

#include "kernels/sparse_conv.hpp"

namespace frustum {

/// One layer of the proposer through the engine's kernels, forwards and backwards, on the CPU in
/// fp32. It has `cells` outputs. `shortcut` may be undefined. The taps must outlive the backward
/// pass.
at::Tensor FusedSparseLayer(const SparseConv& conv, bool has_relu, std::int64_t cells,
                            const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                            const at::Tensor& shortcut);

}  // namespace frustum
