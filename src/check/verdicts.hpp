#pragma once

#include <vector>

#include "check/survey.hpp"

// From what the scenes are like to what is wrong with them.

namespace frustum {

/// Fewer boxes than this convict nothing.
inline constexpr std::size_t kLeastEvidence = 8;

/// The scenes that could be read, which must not be none, and their sum.
struct Surveys {
  std::vector<SceneSurvey> scenes;
  Tally total;
  bool has_rig = false;
  bool states_height = false;  ///< Whether the rig file gives the LiDAR's height.
  bool is_brief = false;       ///< As in SurveyOptions.
  bool is_of_caller = false;   ///< Whether the frames are in memory, so that no flag applies.
  bool has_detector = false;   ///< As in SurveyOptions.
  /// Whether any camera of the rig has a 2D box of one of the model's classes.
  bool has_known_class = false;
  /// What follows the transform that the rig file states.
  Transform rectification = Transform::Identity();
  std::vector<std::string> faults;
  bool has_camera = true;
};

/// Units and the view. Returns false if nothing further can be told.
bool JudgeScans(const Surveys& surveys, Findings& findings);
void JudgeGround(const Surveys& surveys, const ModelProfile& model, Findings& findings);
void JudgeImages(const Surveys& surveys, Findings& findings);
void JudgeBoxes(const Surveys& surveys, const ModelProfile& model, Findings& findings);
void JudgeLabels(const Tally& total, Findings& findings);
void JudgeIntensity(const Tally& total, const ModelProfile& model, Findings& findings);

/// Whether the calibration lays the scans' objects under the 2D boxes. It names a problem only on
/// enough evidence, and a corrected transform only if that fits. Returns whether it has one.
bool JudgeFit(const Surveys& surveys, Findings& findings);

/// All of these, into the findings on the sensors and those on the boxes and the labels.
void Judge(const Surveys& surveys, const ModelProfile& model, Findings& of_sensors,
           Findings& of_boxes);
/// The problems and warnings of Judge() that are worth a word during a run.
Findings Doubts(const Surveys& surveys, const ModelProfile& model);

/// `brightest` is the highest value in a camera's images, if any was read.
void JudgeBrightness(std::optional<int> brightest, Findings& findings);

}  // namespace frustum
