#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "models/layers.hpp"
#include "models/model_spec.hpp"

namespace frustum {

/// B sets of points, cut into T tiles of equal length. A set is padded to whole tiles by repeating
/// its points, which changes no maximum, so sets of any size share a batch without resampling.
struct PointSets {
  at::Tensor tiles;   ///< T x N x C
  at::Tensor owners;  ///< T: the set of each tile. Undefined where each set is one tile.
  at::Tensor mask;    ///< T x N: the points that count in a maximum. Undefined where all do.

  /// One row for each set, as one for each tile that broadcasts over its points.
  at::Tensor Spread(const at::Tensor& rows) const {
    return (owners.defined() ? rows.index_select(0, owners) : rows).unsqueeze(1);
  }
  /// Runs of tiles that are short enough for their wide activations to stay small.
  std::vector<PointSets> Chunks() const;
};

/// PointNet's segmentation network (Qi et al. 2018, section 4.2).
class SegmenterNet {
 public:
  SegmenterNet(Weights& weights, const Architecture& architecture, std::int64_t class_count);

  /// T x N x 2 logits, background first. `one_hot` is B x classes.
  at::Tensor Forward(const PointSets& points, const at::Tensor& one_hot, Mode mode) const;

 private:
  SegmenterNet(LayerFactory factory, const Architecture& architecture, std::int64_t class_inputs);
  at::Tensor Classify(const at::Tensor& local, const at::Tensor& bias, Mode mode) const;

  bool class_input_;
  double dropout_;
  Mlp local_;
  Mlp global_;
  Layer join_;
  Mlp head_;
  Layer output_;
};

/// PointNet's regression network, which both the T-Net and the box net are (section 4.3).
class RegressionNet {
 public:
  struct Shape {
    std::string name;
    std::span<const int> point_widths;
    std::span<const int> dense_widths;
    std::int64_t class_count = 0;  ///< Or whatever else joins the maximum.
    std::int64_t outputs = 0;
    bool batch_norm = false;
    std::int64_t point_inputs = 3;
  };

  RegressionNet(Weights& weights, const Shape& shape);

  /// B x outputs, from positions.
  at::Tensor Forward(const PointSets& positions, const at::Tensor& one_hot, Mode mode) const;

 private:
  RegressionNet(LayerFactory per_point, LayerFactory dense, const Shape& shape);

  Mlp points_;
  Mlp dense_;
  Layer output_;
};

}  // namespace frustum
