#pragma once

#include <array>
#include <vector>

#include "train/models/rcnn/mask_spec.hpp"
#include "train/models/resnet.hpp"

namespace frustum {

inline constexpr std::int64_t kFeatureWidth = 256;

/// A ResNet under a feature pyramid (Lin et al. 2017).
class Backbone {
 public:
  Backbone(ConvStore& store, const MaskSettings& settings);

  /// P2 to P6, from images whose sides are multiples of 32.
  std::vector<at::Tensor> Forward(const at::Tensor& images, Mode mode) const;

 private:
  struct Level {
    const Conv* lateral = nullptr;
    const Conv* output = nullptr;
  };

  ResNet body_;
  std::array<Level, ResNet::kStages> levels_;
};

}  // namespace frustum
