#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "core/interfaces.hpp"
#include "core/reporter.hpp"
#include "sources/source_options.hpp"

namespace frustum {

/// What tracking did to a run's results.
struct TrackingSummary {
  std::size_t tracks = 0;
  std::size_t filled = 0;  ///< The boxes that it filled in.
  bool has_poses = false;  ///< Without them, velocities are relative to the vehicle.
  std::size_t scenes_resumed = 0;
  double seconds = 0;
};

/// What a run of inference did: the content of `summary.json`.
struct RunSummary {
  std::string data;
  std::string model;
  std::string device;
  std::string path;  ///< As in Segmenter::Path().
  std::string box_source;
  double min_score = 0;
  std::vector<std::string> cameras;

  std::vector<std::string> classes;
  std::vector<std::size_t> instances;    ///< For each class, with the duplicates and the weak ones.
  std::vector<std::size_t> kept;         ///< For each class.
  std::size_t scenes = 0;                ///< Those written.
  std::size_t scenes_without_image = 0;  ///< Those with no image at all.
  std::map<std::string, std::size_t> missing_images;  ///< By camera.
  std::vector<std::string> scenes_without_returns;    ///< Their scans have no usable point.
  std::size_t points = 0;
  std::size_t frustum_points = 0;
  std::size_t object_points = 0;
  std::map<std::string, std::size_t> other_classes;  ///< Boxes of classes that the model lacks.
  std::vector<SkippedScene> skipped_scenes;
  std::vector<std::string> skipped_images;  ///< The error of each.
  std::vector<SkippedBox> skipped_boxes;

  double seconds = 0;
  /// Summed over the first rank's threads, and overlapping each other.
  double read_seconds = 0;
  double network_seconds = 0;
  double write_seconds = 0;

  std::size_t scenes_resumed = 0;  ///< Of `scenes`, those that an earlier run had finished.
  int ranks = 1;

  /// How to open the frames again, from any folder. Summaries of earlier releases have no path.
  std::string data_path;
  SourceOptions reading;
  std::optional<TrackingSummary> tracking;

  std::size_t Kept() const { return std::reduce(kept.begin(), kept.end()); }
};

std::string FormatRunSummary(const RunSummary& summary);
RunSummary ReadRunSummary(const std::filesystem::path& path);

}  // namespace frustum
