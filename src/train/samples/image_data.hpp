#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "train/samples/image_set.hpp"

namespace frustum {

/// Where the images come from. The splits mean what those of TrainingDataOptions do.
struct ImageDataOptions {
  std::vector<std::filesystem::path> train;
  std::optional<std::filesystem::path> train_split;
  std::optional<std::filesystem::path> val;
  std::optional<std::filesystem::path> val_split;
  bool validate = true;
  ImageSourceOptions source;
};

struct ImageData {
  std::vector<Category> categories;  ///< Those of the training sources, joined by name.
  ImageSet train;
  ImageSet val;
  std::vector<SkippedScene> skipped;
};

/// Refuses an image that is on both sides, under any name.
ImageData LoadImageData(const ImageDataOptions& options, Reporter& reporter);

}  // namespace frustum
