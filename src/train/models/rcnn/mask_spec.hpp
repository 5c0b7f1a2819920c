#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "core/image_objects.hpp"
#include "io/settings.hpp"

// What describes a Mask R-CNN beside its weights. The defaults are torchvision's, and
// data/mask_presets/default.toml explains them. This header is free of LibTorch.

namespace frustum {

inline constexpr int kPyramidLevels = 5;

struct MaskSettings {
  std::string backbone = "resnet50";
  std::string variant = "v1";
  bool frozen_norm = true;
  double norm_epsilon = 1e-5;
  int trainable_stages = 3;
  std::vector<double> anchor_sizes{32, 64, 128, 256, 512};
  std::vector<double> anchor_ratios{0.5, 1, 2};

  int min_size = 800;
  int max_size = 1333;

  int proposals = 1000;
  double min_score = 0.05;
  double nms = 0.5;
  int max_objects = 100;

  /// Its fields, under `model.`, `image.` and `detect.`.
  Settings Bind();
  void Check() const;
  bool IsV2() const { return variant == "v2"; }
  /// How many residual blocks each of the backbone's four stages has.
  std::vector<int> StageBlocks() const;
  std::int64_t AnchorsPerCell() const;
};

/// How many boxes training looks at in each image.
struct MaskSampling {
  int proposals = 2000;
  int anchors = 256;
  int regions = 512;

  /// Under `sampling.`.
  Settings Bind();
  void Check() const;
};

struct MaskSpec {
  MaskSettings settings;
  std::vector<Category> categories;  ///< Without the background.
  bool has_masks = true;             ///< Otherwise its mask head has learnt nothing.
  std::int64_t steps_trained = 0;

  void Check() const;
};

/// The metadata of a model file.
std::map<std::string, std::string> DescribeMaskModel(MaskSpec spec);
bool DescribesMaskModel(const std::map<std::string, std::string>& metadata);
MaskSpec ParseMaskSpec(const std::map<std::string, std::string>& metadata,
                       const std::filesystem::path& origin);

}  // namespace frustum
