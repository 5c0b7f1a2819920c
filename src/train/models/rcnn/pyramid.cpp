#include "train/models/rcnn/pyramid.hpp"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/embedding_bag.h>
#include <ATen/ops/tensor.h>

#include "train/models/product.hpp"
#include "train/models/rcnn/box_ops.hpp"

namespace frustum {
namespace {

constexpr std::int64_t kSamples = 2;

// Along one axis, the cells that each bin reads and their weights: K x side x 4 each.
struct AxisTaps {
  at::Tensor cells;
  at::Tensor weights;
};

AxisTaps TapsAlong(const at::Tensor& low, const at::Tensor& high, const at::Tensor& size,
                   std::int64_t side) {
  const at::Tensor steps =
      (at::arange(side * kSamples, low.options()) + 0.5).view({side, kSamples});
  const at::Tensor places = low + steps * ((high - low).clamp_min(1) / (side * kSamples));
  const at::Tensor counts = (places >= -1).logical_and(places <= size).to(at::kFloat) / kSamples;
  const at::Tensor last = size - 1;
  // A box that is not finite must still give indices within the table.
  const at::Tensor inside = places.nan_to_num(0).clamp_min(0).minimum(last);
  const at::Tensor first = inside.to(at::kLong);
  const at::Tensor share = inside - first;
  return {at::cat({first, (first + 1).minimum(last)}, 2),
          at::cat({(1 - share) * counts, share * counts}, 2)};
}

// K x side x 4 values for the rows and for the columns, as K x side x side x 4 x 4.
at::Tensor Down(const at::Tensor& taps) { return taps.unsqueeze(2).unsqueeze(4); }
at::Tensor Across(const at::Tensor& taps) { return taps.unsqueeze(1).unsqueeze(3); }

}  // namespace

Pyramid::Pyramid(std::vector<at::Tensor> levels) : levels_(std::move(levels)) {
  std::vector<at::Tensor> rows;
  std::vector<std::int64_t> layout;
  std::int64_t cells = 0;
  for (const at::Tensor& level : levels_) {
    rows.push_back(level.permute({0, 2, 3, 1}).flatten(0, 2));
    layout.insert(layout.end(), {cells, level.size(2), level.size(3)});
    cells += level.size(2) * level.size(3);
  }
  table_ = at::cat(rows);
  layout_ = at::tensor(layout).view({-1, 3}).to(table_.device());
}

Pyramid::Maps Pyramid::MapsOf(const at::Tensor& levels, const at::Tensor& images) const {
  const std::vector<at::Tensor> columns =
      layout_.index_select(0, levels).view({-1, 1, 1, 3}).unbind(3);
  return {columns[0] * levels_[0].size(0) + images.view({-1, 1, 1}) * columns[1] * columns[2],
          columns[1], columns[2], columns[0]};
}

// K x side x side x ... rows and weights.
at::Tensor Pyramid::Read(const at::Tensor& rows, const at::Tensor& weights) const {
  const std::int64_t taps = rows.flatten(3).size(3);
  const at::Tensor sums = std::get<0>(
      at::embedding_bag(table_, rows.flatten(), at::arange(0, rows.numel(), taps, rows.options()),
                        /*scale_grad_by_freq=*/false, /*mode=*/0, /*sparse=*/false,
                        weights.flatten().to(table_.scalar_type())));
  return sums.view({rows.size(0), rows.size(1), rows.size(2), table_.size(1)})
      .permute({0, 3, 1, 2});
}

at::Tensor Pyramid::Align(const Regions& regions, std::int64_t side) const {
  // Equation 1 of Lin et al. 2017: a box of 224 pixels belongs to P4.
  const at::Tensor sizes = ProductOfLast(BoxSizes(regions.boxes)).sqrt();
  const at::Tensor levels =
      (((sizes / 224).log2() + 4 + 1e-6).floor() - 2).nan_to_num(0).clamp(0, 3).to(at::kLong);
  const Maps maps = MapsOf(levels, regions.images);
  // A shift, because a GPU would compile exp2() at its first use.
  const at::Tensor strides = levels.new_full({}, 4).bitwise_left_shift(levels);
  const std::vector<at::Tensor> edges =
      (regions.boxes / strides.unsqueeze(1)).view({-1, 1, 1, 4}).unbind(3);
  const AxisTaps x = TapsAlong(edges[0], edges[2], maps.widths, side);
  const AxisTaps y = TapsAlong(edges[1], edges[3], maps.heights, side);
  return Read(Down(maps.first_rows + y.cells * maps.widths) + Across(x.cells),
              Down(y.weights) * Across(x.weights));
}

Pyramid::Patches Pyramid::Around(const at::Tensor& cells, const at::Tensor& images,
                                 std::int64_t side) const {
  const Maps maps = MapsOf((cells.unsqueeze(1) >= layout_.select(1, 0)).sum(1) - 1, images);
  const at::Tensor places = cells.view({-1, 1, 1}) - maps.first_cells;
  const at::Tensor shifts = at::arange(side, cells.options()) - side / 2;
  const at::Tensor x = places.remainder(maps.widths) + shifts;
  const at::Tensor y = places.div(maps.widths, "floor") + shifts.unsqueeze(1);
  const at::Tensor is_inside = ((x >= 0) & (x < maps.widths)) & ((y >= 0) & (y < maps.heights));
  const at::Tensor rows = (maps.first_rows + y * maps.widths + x) * is_inside;
  return {Read(rows.unsqueeze(3), is_inside), is_inside.unsqueeze(1)};
}

}  // namespace frustum
