#pragma once

#include <array>
#include <cstdint>
#include <filesystem>

#include "core/placement.hpp"

namespace frustum {

/// Whose bilinear resize a model's package uses. Pillow's and torchvision's smooth as they shrink.
/// PyTorch's gives floats, and can smooth.
enum class Resize : std::uint8_t { kOpenCv, kPillow, kTorchvision, kPyTorch, kSmoothPyTorch };

inline constexpr std::array kImageNetMean{0.485F, 0.456F, 0.406F};
inline constexpr std::array kImageNetDeviation{0.229F, 0.224F, 0.225F};

/// How an image becomes a model's input. A byte becomes (byte * scale - mean) / deviation.
struct Preprocessing {
  PlacementRule placement;
  Resize resize = Resize::kTorchvision;
  double scale = 1.0 / 255;
  bool normalizes = false;  ///< Whether the mean and the deviation apply.
  std::array<float, 3> mean = kImageNetMean;
  std::array<float, 3> deviation = kImageNetDeviation;
  float padding = 0;  ///< The input's value around the image.

  /// The input's value for a byte of one of the three channels.
  float ValueOf(float byte, int channel) const {
    const auto scaled = static_cast<float>(byte * scale);
    return normalizes ? (scaled - mean[channel]) / deviation[channel] : scaled;
  }

  /// What the `transformers` package does for DETR.
  static constexpr Preprocessing OfDetr() {
    return {.placement = {Fit::kEdges, {1333, 800}}, .normalizes = true};
  }
};

/// Changes what a `preprocessor_config.json` of the `transformers` package states, and keeps the
/// rest. Returns false if the file asks for no resize, or for one that is not bilinear.
[[nodiscard]] bool ApplyPreprocessorConfig(const std::filesystem::path& path,
                                           Preprocessing& preprocessing);

}  // namespace frustum
