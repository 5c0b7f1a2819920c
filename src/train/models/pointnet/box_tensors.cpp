#include "train/models/pointnet/box_tensors.hpp"

#include <ATen/ops/linspace.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros_like.h>

#include "geometry/heading_code.hpp"
#include "train/models/product.hpp"

namespace frustum {

at::Tensor BoxTensors::Axes() const {
  const at::Tensor cosine = headings.cos();
  const at::Tensor sine = headings.sin();
  const at::Tensor zero = at::zeros_like(sine);
  return at::stack({cosine, sine, zero, zero, zero, zero + 1, -sine, cosine, zero}, 1)
      .view({-1, 3, 3});
}

at::Tensor DecodeHeadings(const at::Tensor& bins, const at::Tensor& residuals) {
  return (bins + residuals / 2) * kHeadingBinWidth;
}

at::Tensor SlicedIou(const BoxTensors& a, const BoxTensors& b) {
  constexpr std::int64_t kSlices = 64;
  // All in b's axes, with the slices in dimension 1. Each is a line along a's length, and its part
  // inside b is found as a ray's is.
  const at::Tensor b_axes = b.Axes();
  const at::Tensor a_axes = b_axes.transpose(1, 2).bmm(a.Axes()).narrow(1, 0, 2).unsqueeze(1);
  const at::Tensor offsets = IntoAxes(a.centers - b.centers, b_axes);
  const at::Tensor across =
      at::linspace(0.5 / kSlices - 0.5, 0.5 - 0.5 / kSlices, kSlices, offsets.options()) *
      a.sizes.narrow(1, 1, 1);
  const at::Tensor starts =
      offsets.narrow(1, 0, 2).unsqueeze(1) + across.unsqueeze(2) * a_axes.select(3, 1);
  const at::Tensor along = a_axes.select(3, 0);
  const at::Tensor steps = along.abs().clamp_min(1e-6);
  const at::Tensor middles = -starts / steps.copysign(along);
  const at::Tensor reaches = b.sizes.narrow(1, 0, 2).unsqueeze(1) / (2 * steps);
  const at::Tensor half_length = a.sizes.narrow(1, 0, 1) / 2;
  const at::Tensor lengths = (middles + reaches).amin(2).minimum(half_length) -
                             (middles - reaches).amax(2).maximum(-half_length);

  const at::Tensor a_height = a.sizes.select(1, 2);
  const at::Tensor b_height = b.sizes.select(1, 2);
  const at::Tensor height =
      ((a_height + b_height) / 2 - offsets.select(1, 2).abs()).minimum(a_height).minimum(b_height);
  const at::Tensor shared = lengths.relu().mean(1) * a.sizes.select(1, 1) * height.relu();
  return shared / (ProductOfLast(a.sizes) + ProductOfLast(b.sizes) - shared);
}

}  // namespace frustum
