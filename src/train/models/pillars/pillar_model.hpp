#pragma once

#include "engine/pillars/pillar_net.hpp"
#include "train/models/affine_map.hpp"
#include "train/models/weights.hpp"

namespace frustum {

/// The proposer's network in LibTorch.
class PillarModel : public PillarNet {
 public:
  PillarModel(PillarSpec spec, const Device& device, std::uint64_t seed);

  const PillarSpec& Spec() const override { return spec_; }
  const Weights& GetWeights() const { return weights_; }
  /// Takes another model's weights, of the same widths. Only the classes that both have keep their
  /// outputs.
  void Import(const TensorFile& file, const std::filesystem::path& origin);
  void Save(const std::filesystem::path& path, std::int64_t more_steps) const;

  /// For training, over the occupied cells alone. The pyramid must outlive the backward pass.
  at::Tensor Forward(const at::Tensor& channels, std::span<const CellLevel> pyramid) const;
  /// By dense convolutions over the whole grid, which run through cuDNN on a GPU. After each, the
  /// empty cells are cleared.
  CellValues Run(const Pillars& pillars) const override;

 private:
  PillarSpec spec_;
  std::vector<PillarLayer> layers_;
  Weights weights_;
  std::vector<AffineMap> maps_;
};

/// A copy on a device.
at::Tensor ToTensor(const CellValues& values, at::Device place);

}  // namespace frustum
