#pragma once

#include <cstdint>

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>

// 2D boxes as tensors, whose last dimension is left, top, right, bottom.

namespace frustum {

/// The offsets of Girshick et al. 2014, times weights for the centre and for the size.
struct BoxCoder {
  double center_weight = 1;
  double size_weight = 1;

  at::Tensor Encode(const at::Tensor& boxes, const at::Tensor& references) const;
  at::Tensor Decode(const at::Tensor& offsets, const at::Tensor& references) const;
};

at::Tensor BoxSizes(const at::Tensor& boxes);
at::Tensor ClipBoxes(const at::Tensor& boxes, int width, int height);

/// ... x N x 4 and ... x M x 4 give ... x N x M.
at::Tensor BoxIous(const at::Tensor& a, const at::Tensor& b);

struct BoxMatches {
  at::Tensor ious;     ///< Each box's best.
  at::Tensor truths;   ///< Which truth that is with.
  at::Tensor is_best;  ///< Whether some truth overlaps no other box more.
};

/// In memory that does not grow with the truths, of which there may be none.
BoxMatches MatchBoxes(const at::Tensor& truths, const at::Tensor& boxes);

/// The indices of up to `count` boxes, drawn at random: first up to `most_positive` positive ones.
struct BoxDraw {
  at::Tensor positives;
  at::Tensor negatives;
};
BoxDraw DrawBoxes(const at::Tensor& is_positive, const at::Tensor& is_negative, std::int64_t count,
                  std::int64_t most_positive);

/// Greedy non-maximum suppression in each of G groups. `boxes` is G x N x 4, the best first, and
/// `is_valid` is G x N. Returns which are kept. The boxes stay on their device.
at::Tensor SuppressBoxes(const at::Tensor& boxes, const at::Tensor& is_valid, double iou);

/// What that does on a GPU: the same result from matrix products (Zheng et al. 2021).
at::Tensor SuppressByMatrices(const at::Tensor& boxes, const at::Tensor& is_valid, double iou);

}  // namespace frustum
