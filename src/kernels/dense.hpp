#pragma once

#include "kernels/affine.hpp"
#include "kernels/strip_kernel.hpp"

namespace frustum {

/// Replaces one vector of `values` with the layers' outputs.
inline void RunDenseLayers(const StripKernel& kernel, const Layers& layers,
                           std::vector<float>& values, std::vector<float>& scratch) {
  for (const Affine& layer : layers) {
    scratch = layer.bias;
    kernel.add_product(values.data(), layer.weight.data(), layer.inputs, layer.outputs,
                       scratch.data());
    values = scratch;
    if (&layer == &layers.back()) return;
    for (float& value : values) value = value < 0 ? 0 : value;
  }
}

}  // namespace frustum
