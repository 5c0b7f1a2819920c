#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "eval/drive_scores.hpp"
#include "eval/object_evaluation.hpp"
#include "results/run_summary.hpp"
#include "sources/frame_source.hpp"

namespace frustum {

/// What keeps a report quick and small for a run of any size.
struct ReviewLimits {
  std::size_t pictured_scenes = 200;  ///< Those of the worst objects count too.
  std::size_t worst_objects = 24;
  std::size_t ap_scenes = 5000;      ///< These cost two text files each.
  std::size_t object_scenes = 1000;  ///< These cost a scan and an image each.
};

/// A finished run's results, read back, scored and pictured.
struct RunReview {
  std::size_t scenes = 0;           ///< Those that the run wrote.
  std::size_t labelled_scenes = 0;  ///< Of those.
  bool has_points = false;
  bool on_true_boxes = false;
  /// The model's, but for those of which the run has no instance.
  std::vector<std::string> classes;

  std::vector<SceneBoxes> boxes;  ///< Of the scenes to compute AP on.
  bool is_ap_sampled = false;
  std::vector<ObjectEvaluation> objects;
  std::size_t object_scenes = 0;  ///< The scenes that those are from.
  bool are_objects_sampled = false;
  DriveScores drive_scores;  ///< Whole objects have these in place of `boxes` and `objects`.

  std::vector<std::string> object_cards;           ///< The worst first.
  std::map<std::size_t, std::string> scene_cards;  ///< By the scene's place in the run.
  std::map<std::string, std::string> faults;       ///< By scene: why it is not scored or pictured.
};

/// A file that cannot be read becomes one of the review's faults, and is no error.
RunReview ReviewRun(const std::filesystem::path& out, const RunSummary& summary,
                    const FrameSource& source, std::span<const std::string> ids, Reporter& reporter,
                    const ReviewLimits& limits = {});

/// The `most` objects with the lowest sum of mask and box IoU, in that order. Those with no result
/// come last, and fill at most a quarter unless there are too few others.
std::vector<ObjectEvaluation> WorstObjects(std::vector<ObjectEvaluation> objects, std::size_t most,
                                           bool has_points);

}  // namespace frustum
