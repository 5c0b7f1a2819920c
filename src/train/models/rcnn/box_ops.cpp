#include "train/models/rcnn/box_ops.hpp"

#include <algorithm>
#include <cmath>

#include <ATen/ops/cat.h>
#include <ATen/ops/randperm.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/where.h>

#include "train/models/product.hpp"

namespace frustum {
namespace {

// How many pairs of boxes are compared at once.
constexpr std::int64_t kMostPairs = 1 << 24;

at::Tensor Lows(const at::Tensor& boxes) { return boxes.narrow(-1, 0, 2); }
at::Tensor Highs(const at::Tensor& boxes) { return boxes.narrow(-1, 2, 2); }
at::Tensor Centers(const at::Tensor& boxes) { return Lows(boxes) + BoxSizes(boxes) / 2; }

at::Tensor DrawSome(const at::Tensor& is_candidate, std::int64_t count) {
  at::Tensor all = is_candidate.nonzero().squeeze(1);
  if (all.numel() <= count) return all;
  return all.index_select(0, at::randperm(all.numel(), all.options()).narrow(0, 0, count));
}

void SuppressInOrder(const float* boxes, std::int64_t count, float iou, bool* is_kept) {
  const auto area = [](const float* box) { return (box[2] - box[0]) * (box[3] - box[1]); };
  for (std::int64_t i = 0; i < count; ++i) {
    const float* a = boxes + 4 * i;
    for (std::int64_t k = i + 1; k < count && is_kept[i]; ++k) {
      const float* b = boxes + 4 * k;
      const float both = std::max(std::min(a[2], b[2]) - std::max(a[0], b[0]), 0.0F) *
                         std::max(std::min(a[3], b[3]) - std::max(a[1], b[1]), 0.0F);
      if (both / (area(a) + area(b) - both) > iou) is_kept[k] = false;
    }
  }
}

}  // namespace

at::Tensor BoxSizes(const at::Tensor& boxes) { return Highs(boxes) - Lows(boxes); }

at::Tensor BoxCoder::Encode(const at::Tensor& boxes, const at::Tensor& references) const {
  const at::Tensor sizes = BoxSizes(references);
  return at::cat({center_weight * (Centers(boxes) - Centers(references)) / sizes,
                  size_weight * (BoxSizes(boxes) / sizes).log()},
                 -1);
}

at::Tensor BoxCoder::Decode(const at::Tensor& offsets, const at::Tensor& references) const {
  const at::Tensor sizes = BoxSizes(references);
  const at::Tensor centers = Lows(offsets) / center_weight * sizes + Centers(references);
  const at::Tensor halves =
      (Highs(offsets) / size_weight).clamp_max(std::log(1000.0 / 16)).exp() * sizes / 2;
  return at::cat({centers - halves, centers + halves}, -1);
}

at::Tensor ClipBoxes(const at::Tensor& boxes, int width, int height) {
  const at::Tensor corners = boxes.unflatten(-1, {2, 2});
  return at::stack({corners.select(-1, 0).clamp(0, width), corners.select(-1, 1).clamp(0, height)},
                   -1)
      .flatten(-2);
}

at::Tensor BoxIous(const at::Tensor& a, const at::Tensor& b) {
  const auto side = [&](int axis) {
    const auto down = [&](int k) { return a.select(-1, k).unsqueeze(-1); };
    const auto across = [&](int k) { return b.select(-1, k).unsqueeze(-2).contiguous(); };
    return down(axis + 2).minimum(across(axis + 2)).sub_(down(axis).maximum(across(axis))).relu_();
  };
  const at::Tensor both = side(0).mul_(side(1));
  return both.div_(
      (ProductOfLast(BoxSizes(a)).unsqueeze(-1) + ProductOfLast(BoxSizes(b)).unsqueeze(-2))
          .sub_(both));
}

BoxMatches MatchBoxes(const at::Tensor& truths, const at::Tensor& boxes) {
  const std::int64_t count = boxes.size(0);
  BoxMatches matches{boxes.new_zeros({count}), boxes.new_zeros({count}, at::kLong),
                     boxes.new_zeros({count}, at::kBool)};
  const std::int64_t step =
      std::max<std::int64_t>(kMostPairs / std::max<std::int64_t>(count, 1), 1);
  for (std::int64_t first = 0; first < truths.size(0) && count > 0; first += step) {
    const at::Tensor ious = BoxIous(truths.slice(0, first, first + step), boxes);
    const auto [best, places] = ious.max(0);
    matches.truths = at::where(best > matches.ious, places + first, matches.truths);
    matches.ious = matches.ious.maximum(best);
    // A truth that touches no box has no best one.
    matches.is_best |= (ious == ious.amax(1, /*keepdim=*/true).clamp_min(1e-30)).any(0);
  }
  return matches;
}

BoxDraw DrawBoxes(const at::Tensor& is_positive, const at::Tensor& is_negative, std::int64_t count,
                  std::int64_t most_positive) {
  const at::Tensor positives = DrawSome(is_positive, most_positive);
  return {positives, DrawSome(is_negative, count - positives.numel())};
}

at::Tensor SuppressBoxes(const at::Tensor& boxes, const at::Tensor& is_valid, double iou) {
  if (!boxes.is_cpu()) return SuppressByMatrices(boxes, is_valid, iou);
  const at::Tensor rows = boxes.contiguous();
  at::Tensor is_kept = is_valid.clone(at::MemoryFormat::Contiguous);
  const std::int64_t count = rows.size(1);
  for (std::int64_t group = 0; group < rows.size(0); ++group) {
    SuppressInOrder(rows.const_data_ptr<float>() + 4 * group * count, count,
                    static_cast<float>(iou), is_kept.data_ptr<bool>() + group * count);
  }
  return is_kept;
}

// A box is kept if no kept box before it overlaps it. Each round of that rule settles at least one
// more box, and about ten settle all. The host looks at every fourth.
at::Tensor SuppressByMatrices(const at::Tensor& boxes, const at::Tensor& is_valid, double iou) {
  if (is_valid.numel() == 0) return is_valid;
  const std::int64_t step =
      std::max<std::int64_t>(4 * kMostPairs / boxes.size(1) / boxes.size(1), 1);
  std::vector<at::Tensor> results;
  for (std::int64_t first = 0; first < boxes.size(0); first += step) {
    const at::Tensor some = boxes.slice(0, first, first + step);
    const at::Tensor valid = is_valid.slice(0, first, first + step).unsqueeze(1).to(at::kFloat);
    const at::Tensor overlaps = (BoxIous(some, some) > iou).triu_(1).to(at::kFloat);
    at::Tensor kept = valid;
    at::Tensor before;
    do {
      for (int round = 0; round < 4; ++round) {
        before = kept;
        kept = valid * (before.bmm(overlaps) == 0);
      }
    } while (!kept.equal(before));
    results.push_back(kept.squeeze(1) != 0);
  }
  return at::cat(results);
}

}  // namespace frustum
