#pragma once

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>

namespace frustum {

/// B upright boxes on the device, as in KittiBox.
struct BoxTensors {
  at::Tensor centers;   ///< B x 3
  at::Tensor sizes;     ///< B x 3: length, width, height.
  at::Tensor headings;  ///< B, not wrapped.

  /// B x 3 x 3, whose columns are the directions of the length, the width and the height (down).
  at::Tensor Axes() const;
  BoxTensors Detached() const { return {centers.detach(), sizes.detach(), headings.detach()}; }
};

/// The headings of bins and residuals, as in HeadingCode.
at::Tensor DecodeHeadings(const at::Tensor& bins, const at::Tensor& residuals);

/// B x 3 `vectors` as their parts along the columns of `axes`, and back.
inline at::Tensor IntoAxes(const at::Tensor& vectors, const at::Tensor& axes) {
  return (vectors.unsqueeze(2) * axes).sum(1);
}
inline at::Tensor OutOfAxes(const at::Tensor& parts, const at::Tensor& axes) {
  return (parts.unsqueeze(1) * axes).sum(2);
}

/// The 3D IoU of each pair, to about 0.02: `a` is cut into slices, which are intersected exactly.
at::Tensor SlicedIou(const BoxTensors& a, const BoxTensors& b);

}  // namespace frustum
