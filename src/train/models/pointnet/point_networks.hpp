#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "engine/model_spec.hpp"
#include "train/models/pointnet/layers.hpp"
#include "train/models/pointnet/point_sets.hpp"

namespace frustum {

/// PointNet's segmentation network (Qi et al. 2018, section 4.2).
class SegmenterNet {
 public:
  SegmenterNet(Weights& weights, const Architecture& architecture, std::int64_t class_count);

  /// T x N x 2 logits, background first. `one_hot` is B x classes.
  at::Tensor Forward(const PointSets& points, const at::Tensor& one_hot, Mode mode) const;

 private:
  SegmenterNet(LayerFactory factory, const Architecture& architecture, std::int64_t class_inputs);
  at::Tensor GlobalBias(const at::Tensor& global, const at::Tensor& one_hot) const;
  std::vector<AffineMap> HeadMaps(const at::Tensor& first_bias) const;
  at::Tensor Classify(const at::Tensor& local, const at::Tensor& bias, Mode mode) const;

  bool class_input_;
  double dropout_;
  std::int64_t local_width_;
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
