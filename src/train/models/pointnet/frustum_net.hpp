#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "engine/box_math.hpp"
#include "engine/model_spec.hpp"
#include "train/models/pointnet/point_networks.hpp"
#include "train/models/pointnet/refiner.hpp"

namespace frustum {

/// The box networks' output for B frustums, in the frustum frame.
struct BoxPrediction {
  at::Tensor first_center;       ///< B x 3: the mask's centroid plus the T-Net's offset.
  at::Tensor center;             ///< B x 3
  at::Tensor heading_logits;     ///< B x bins
  at::Tensor heading_residuals;  ///< B x bins, as in HeadingCode.
  at::Tensor size_logits;        ///< B x templates
  at::Tensor size_residuals;     ///< B x templates x 3: size / template - 1, or its logarithm.
  bool has_log_sizes = false;

  /// B x 3: those of each frustum's own template.
  at::Tensor SizeResidualsOf(const at::Tensor& classes) const {
    return size_residuals.gather(1, classes.view({-1, 1, 1}).expand({-1, 1, 3})).squeeze(1);
  }
  /// B x 3: size / template.
  at::Tensor SizeSharesOf(const at::Tensor& classes) const {
    const at::Tensor residuals = SizeResidualsOf(classes);
    return has_log_sizes ? residuals.clamp(-kMostLogSize, kMostLogSize).exp() : residuals + 1;
  }
};

struct Prediction {
  at::Tensor logits;  ///< B x N x 2
  BoxPrediction box;
  std::vector<Refinement> refinements;  ///< One for each pass of the refiner.
  at::Tensor margins;                   ///< B x N: the refiner's labels, if there is one.

  bool IsVerified() const {
    return !refinements.empty() && refinements.back().class_logits.defined();
  }
};

/// The foreground logits less the background logits.
inline at::Tensor Margins(const at::Tensor& logits) {
  return logits.select(2, 1) - logits.select(2, 0);
}

/// The rule of kEmptyMaskSlack, given the `best` margin of each point's frustum.
inline at::Tensor IsInMask(const at::Tensor& margins, const at::Tensor& best) {
  return margins > (best - kEmptyMaskSlack).masked_fill(best > 0, 0);
}

/// Frustum-PointNet (Qi et al. 2018): the segmenter, the T-Net and the box net; and perhaps a
/// refiner.
class FrustumNet {
 public:
  /// With fresh weights.
  FrustumNet(ModelSpec spec, const Device& device, std::uint64_t seed);

  const ModelSpec& Spec() const { return spec_; }
  const Weights& GetWeights() const { return weights_; }
  /// Templates x 3, on the device.
  const at::Tensor& SizeTemplates() const { return size_templates_; }

  /// The whole model on B x N x 9 points in random order, of which the box networks see the first
  /// `mask_points` that are in the mask. Every shape is fixed, and nothing is read by the host.
  /// `sides` is B x kSidesWidth; undefined, they are all unknown.
  Prediction Forward(const at::Tensor& points, const at::Tensor& classes, std::int64_t mask_points,
                     Mode mode, const at::Tensor& sides = {}) const;

  /// Its first stage. `points` have all nine channels, and `medians` is B x 3.
  at::Tensor Segment(const PointSets& points, const at::Tensor& medians, const at::Tensor& classes,
                     Mode mode, const at::Tensor& sides = {}) const;
  /// Its second stage, from the positions in the mask and their B x 3 centroids.
  BoxPrediction FitBoxes(const PointSets& positions, const at::Tensor& centroids,
                         const at::Tensor& classes, Mode mode) const;
  /// The most likely boxes, with no gradient.
  BoxTensors Decode(const BoxPrediction& prediction, const at::Tensor& classes) const;
  /// Its last stage: fills in the refinements and margins from the rest of `prediction`.
  void Refine(const PointSets& points, const at::Tensor& classes, const at::Tensor& sides,
              Mode mode, Prediction& prediction) const;

  /// Takes the tensors of a model with this architecture, or of a bare state dict of the segmenter.
  void Import(const TensorFile& file, const std::filesystem::path& origin);
  /// Writes a model file that counts `more_steps` on top of those in Spec().
  void Save(const std::filesystem::path& path, std::int64_t more_steps) const;

 private:
  at::Tensor OneHot(const at::Tensor& classes) const { return identity_.index_select(0, classes); }

  ModelSpec spec_;
  Weights weights_;
  SegmenterNet segmenter_;
  std::vector<std::string> segmenter_names_;
  RegressionNet tnet_;
  RegressionNet box_net_;
  std::optional<Refiner> refiner_;
  at::Tensor channel_indices_;
  at::Tensor channel_gains_;
  at::Tensor size_templates_;
  at::Tensor identity_;
};

}  // namespace frustum
