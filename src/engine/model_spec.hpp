#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/frustum.hpp"
#include "io/settings.hpp"

namespace frustum {

/// The shape of a Frustum-PointNet. Each list holds the widths of consecutive hidden layers.
struct Architecture {
  std::vector<std::string> channels;  ///< The segmenter's input: some of kChannelNames.
  /// What each of those is multiplied by, so that none outweighs the others. Empty for all 1.
  std::vector<double> channel_gains;
  /// Whether the segmenter sees positions relative to the frustum's median point.
  bool center = false;
  std::vector<int> local;    ///< Up to the local feature.
  std::vector<int> global;   ///< From there to the maximum over the points.
  std::vector<int> head;     ///< From the joined features to the logits.
  bool class_input = false;  ///< Whether the class joins the segmenter's global feature.
  bool batch_norm = false;
  double dropout = 0;  ///< Before the segmenter's logits.
  std::vector<int> tnet_points;
  std::vector<int> tnet_dense;
  std::vector<int> box_points;
  std::vector<int> box_dense;
  double margin = 0;  ///< As in Segmenter.
  /// How often the refiner corrects a box. With 0 there is none, and its widths are unused.
  int refine_passes = 0;
  std::vector<int> refine_points;
  std::vector<int> refine_dense;
  /// Whether DescribeNeighbourhoods() replaces intensity and colour, in the channels of those
  /// names.
  bool neighbourhood = false;
  /// Whether the segmenter also sees how far each point is from each side of the frustum.
  bool side_gaps = false;
  /// For objects from a cone to a tram: the box net gives logarithms of sizes, and the refiner
  /// reaches farther around a long box.
  bool any_size = false;
  /// Whether the refiner also says if the frustum holds such an object, and what its class is. A
  /// class named kAnyClass then stands for all that the model has no name for.
  bool verifies = false;

  /// Its fields, under `model.`.
  Settings Bind();
  void Check() const;
  /// How many values the segmenter takes for a point.
  int SegmenterInputs() const { return static_cast<int>(channels.size()) + (side_gaps ? 4 : 0); }
  /// The positions of `channels` in a FrustumPoint.
  std::vector<std::int64_t> ChannelIndices() const;
  bool operator==(const Architecture&) const = default;
};

/// Everything about a model but its weights.
struct ModelSpec {
  Architecture architecture;
  std::vector<std::string> classes;
  std::vector<std::array<double, 3>> size_templates;  ///< Each class's mean length, width, height.
  double near_clip = kDefaultNearClip;
  /// Of all nine channels in the training data. They describe it, and change no result.
  std::array<double, kNumChannels> input_mean{};
  std::array<double, kNumChannels> input_deviation{};
  std::int64_t steps_trained = 0;

  /// The place of kAnyClass, in a model that verifies and has it as the last of several classes.
  std::optional<int> AnyClass() const;
  /// All classes but that one.
  std::vector<std::string> NamedClasses() const;
  void Check() const;
  bool operator==(const ModelSpec&) const = default;
};

using Metadata = std::map<std::string, std::string>;

/// The metadata of a model file.
Metadata DescribeModel(const ModelSpec& spec);

/// Whether metadata is a frustum model's, as opposed to a bare state dict's.
bool DescribesModel(const Metadata& metadata);

ModelSpec ParseModelSpec(const Metadata& metadata, const std::filesystem::path& origin);

}  // namespace frustum
