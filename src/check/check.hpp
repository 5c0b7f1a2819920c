#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "core/interfaces.hpp"
#include "core/reporter.hpp"
#include "sources/frame_source.hpp"

namespace frustum {

/// What a model was trained on.
struct ModelProfile {
  std::vector<std::string> classes;
  std::vector<std::array<double, 3>> sizes;  ///< Each class's mean length, width and height.
  double intensity_mean = 0;
  double intensity_deviation = 0;
  bool needs_height = false;  ///< Whether it depends on where the ground is.
  bool needs_intensity = true;
};

/// Reads it from a model file.
ModelProfile ReadProfile(const std::filesystem::path& path);

struct CheckOptions {
  std::size_t scenes = 50;  ///< How many to read, evenly spread. All are checked for their pairs.
  ModelProfile model;
};

struct Findings {
  std::vector<std::pair<std::string, std::string>> facts;  ///< What is there, by topic.
  std::vector<std::string> problems;  ///< What makes results wrong, or scenes unreadable.
  std::vector<std::string> warnings;  ///< What may be meant as it is.
  std::vector<std::string> notes;     ///< What good data may have too.
  /// The scan over the image, of the scene with the most boxes; for a drive, of each camera, side
  /// by side. Empty if none could be read.
  Image picture;
  std::string pictured_scene;

  std::string Format() const;
  /// Warns of each problem and each warning, with `ending` after it.
  void Tell(Reporter& reporter, std::string_view ending = {}) const;
};

/// Looks for what is wrong with the frames `ids`, camera by camera. `boxes` may be null.
Findings CheckFrames(const FrameSource& source, std::span<const std::string> ids,
                     const Detector* boxes, const CheckOptions& options, Reporter& reporter);

/// Warns of what a few of the scenes show to be wrong with the scans, the calibration or the boxes.
/// `boxes` may be null, and `model` empty.
void SpotCheck(const FrameSource& source, std::span<const std::string> ids, const Detector* boxes,
               const ModelProfile& model, Reporter& reporter);

}  // namespace frustum
