#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <vector>

#include "sources/images/image_source.hpp"

namespace frustum {

struct MaskRunOptions {
  std::filesystem::path out;
  /// How many images to work on at once, which bounds the memory.
  int parallel_images = 1;
  /// Draws on an image for its overlay. Without it there are none.
  std::function<void(Image&, std::span<const ImageObject>)> draw;
  /// A class that has the name of one of these is written with that one's id.
  std::vector<Category> categories;
};

struct MaskRunSummary {
  std::size_t images = 0;
  std::size_t objects = 0;
  std::vector<SkippedScene> skipped;
};

/// Writes `results.json` and `overlays/ID.png`. An image that cannot be read is skipped, unless all
/// are. Refuses a folder that holds the images.
MaskRunSummary RunMasks(std::span<const ImageRecord> images, const ImageModel& model,
                        const MaskRunOptions& options, Reporter& reporter);

}  // namespace frustum
