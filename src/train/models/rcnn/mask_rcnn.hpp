#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "train/models/rcnn/backbone.hpp"
#include "train/models/rcnn/proposer.hpp"
#include "train/models/rcnn/region_heads.hpp"
#include "train/models/rcnn/state_dict.hpp"

namespace frustum {

/// Mask R-CNN (He et al. 2017), with the names, shapes and arithmetic of torchvision's.
class MaskRcnn {
 public:
  /// With fresh weights.
  MaskRcnn(MaskSpec spec, const Device& device, std::uint64_t seed);
  MaskRcnn(const MaskRcnn&) = delete;
  MaskRcnn& operator=(const MaskRcnn&) = delete;

  const MaskSpec& Spec() const { return spec_; }
  const Weights& GetWeights() const { return weights_; }

  /// Its first two stages.
  Pyramid Features(const ImageBatch& batch, Mode mode) const {
    return Pyramid(backbone_.Forward(batch.pixels, mode));
  }
  std::vector<at::Tensor> Propose(const Pyramid& features, const ImageBatch& batch) const {
    return proposer_.Propose(features, proposer_.Anchors(features, batch), batch,
                             spec_.settings.proposals);
  }

  /// The five terms of a training pass. It draws from LibTorch's generator.
  std::vector<LossTerm> Loss(std::span<const ImageSample> samples,
                             const MaskSampling& sampling) const;

  /// The objects of an image, the best first. Safe to call from several threads.
  std::vector<ImageObject> Find(const Image& image, bool with_masks) const;

  /// Takes a backbone, or a whole model. Of one with other classes, the last layers give the rows
  /// of those that have the same name.
  void Import(StateDict dict);
  /// Prepares the weights once for Find(). The model is then for inference only.
  void Fold();
  /// Writes a model file that counts `more_steps` on top of those in Spec().
  void Save(const std::filesystem::path& path, std::int64_t more_steps) const;

 private:
  struct Found {
    Regions regions;
    at::Tensor slots;
    at::Tensor scores;
  };
  Found Classify(const Pyramid& features, const at::Tensor& proposals,
                 const ScaledImage& image) const;

  MaskSpec spec_;
  Weights weights_;
  ConvStore store_;
  Backbone backbone_;
  RegionProposer proposer_;
  BoxHead box_head_;
  MaskHead mask_head_;
};

}  // namespace frustum
