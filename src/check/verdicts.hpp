#pragma once

#include <vector>

#include "check/survey.hpp"

// From what the scenes are like to what is wrong with them.

namespace frustum {

/// The scenes that could be read, which must not be none, and their sum.
struct Surveys {
  std::vector<SceneSurvey> scenes;
  Tally total;
  bool has_rig = false;
};

/// Units, the view and the ground. Returns false if nothing further can be told.
bool JudgeScans(const Surveys& surveys, const ModelProfile& model, Findings& findings);
void JudgeImages(const Surveys& surveys, Findings& findings);
void JudgeBoxes(const Surveys& surveys, const ModelProfile& model, Findings& findings);
void JudgeLabels(const Tally& total, Findings& findings);
void JudgeIntensity(const Tally& total, const ModelProfile& model, Findings& findings);

}  // namespace frustum
