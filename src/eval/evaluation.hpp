#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/classes.hpp"
#include "core/frustum.hpp"
#include "core/reporter.hpp"
#include "eval/kitti_ap.hpp"
#include "eval/object_evaluation.hpp"
#include "sources/frame_source.hpp"

namespace frustum {

struct EvaluationOptions {
  /// The output folder of inference, a folder of KITTI results, or an `rgb_detection` file.
  std::filesystem::path results;
  /// The scenes to score. Those without a result count as having no detections. Without a split,
  /// every labelled scene is scored and must have a result.
  std::optional<std::filesystem::path> split;
  /// Unset stands for DefaultClasses() and each other class that both labels and results have; or,
  /// in a drive, for all.
  std::optional<std::vector<std::string>> classes;
  double near_clip = kDefaultNearClip;
  bool shows_unfiltered = false;
  bool is_in_view = false;  ///< As in MatchOptions.

  void Check() const;
};

struct ClassEvaluation {
  std::string name;
  KittiScores kitti;
  ObjectScores objects;  ///< Empty unless the run was on true 2D boxes and the scans are there.
};

struct Evaluation {
  std::size_t scenes = 0;
  std::size_t scenes_without_result = 0;
  std::string box_source;         ///< Where the 2D boxes came from, in words.
  bool has_point_labels = false;  ///< Otherwise point accuracy and mask IoU mean nothing.
  std::vector<ClassEvaluation> classes;
  std::vector<ObjectEvaluation> objects;  ///< Those that the classes' object figures are means of.
};

/// The labelled frames that the options choose.
std::vector<std::string> ChooseScoredScenes(const FrameSource& source,
                                            const EvaluationOptions& options);

/// How many of `ids` have no result in `path`. Throws if the options do not allow that many.
std::size_t CountMissingResults(const std::vector<std::string>& ids,
                                const std::function<bool(const std::string&)>& has_result,
                                const std::filesystem::path& path,
                                const EvaluationOptions& options);

/// Scores result files against a data set's labels. Any file that cannot be read is an error, since
/// leaving a scene out would change the figures.
Evaluation Evaluate(const FrameSource& source, const EvaluationOptions& options,
                    Reporter& reporter);

/// A scene's boxes for AP, whose overlaps need them upright: they are moved to the level frame,
/// where there is a calibration. That of KITTI's own camera is the camera's frame, as in its
/// benchmark.
SceneBoxes Levelled(SceneBoxes scene, const std::string& id, const FrameSource& source);

/// The figures as tables for a terminal.
std::string FormatEvaluationTable(const Evaluation& evaluation);

/// AP at the level kUnfiltered, as a table to follow those.
std::string FormatUnfilteredTable(const Evaluation& evaluation);

/// The figures as JSON, by class. Those that could not be measured are null.
std::string FormatEvaluationJson(const Evaluation& evaluation);

/// A line of JSON for each object.
std::string FormatObjectLines(const Evaluation& evaluation);

/// Warns of results that score nothing for a reason other than their quality: they have no 2D
/// boxes, or they are for other frames. `is_unfiltered` is whether AP over all objects is shown.
void WarnOfResults(std::span<const SceneBoxes> scenes, bool is_unfiltered, Reporter& reporter);

}  // namespace frustum
