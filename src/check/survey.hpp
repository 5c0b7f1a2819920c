#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "check/box_fit.hpp"
#include "check/check.hpp"
#include "scan/ground.hpp"

namespace frustum {

/// A 2D box that scores this much is evidence.
inline constexpr double kSureScore = 0.5;

/// Counts that add up over scenes.
struct Tally {
  double points = 0;
  double returns = 0;
  double in_view = 0;
  double intensities = 0;  ///< Of points in 2D boxes, or in view where there are no boxes.
  double intensity_sum = 0;
  double intensity_square_sum = 0;
  std::map<std::string, std::size_t> box_classes;
  std::size_t boxes = 0;  ///< Of the model's classes, and not tiny.
  std::size_t empty_boxes = 0;
  std::size_t wide_boxes = 0;  ///< Far wider than their class is from any side.
  std::map<std::string, std::size_t> label_classes;
  std::size_t labels = 0;  ///< With a 3D box.
  std::size_t empty_labels = 0;
  std::size_t empty_labels_in_lidar_frame = 0;  ///< If their positions are read as the LiDAR's.
  std::size_t unseen_labels = 0;                ///< Those that no camera sees.
  std::size_t over_truncated = 0;
  std::size_t wide_cars = 0;

  Tally& operator+=(const Tally& other);
};

/// What one scene is like.
struct SceneSurvey {
  std::string id;
  std::vector<std::string> faults;  ///< Of its scan, image and calibration, its boxes, its labels.
  bool is_read = false;
  Tally tally;
  double median_range = 0;
  std::optional<Ground> ground;
  int image_width = 0;
  int image_height = 0;
  std::optional<int> brightest;  ///< The image's highest value, if its pixels were read.
  std::vector<Detection> detections;
  FitSample sample;
};

struct SurveyOptions {
  const Detector* boxes = nullptr;
  ModelProfile model;
  /// For a run, which reads the images itself, and need not hear that the evidence is too little.
  bool is_brief = false;

  /// Whether a model finds the boxes in the images.
  bool HasDetector() const { return boxes != nullptr && boxes->Needs() == ImageNeed::kPixels; }
};

/// One survey for each camera, or one of the scan alone if there is none. The scan is read once.
std::vector<SceneSurvey> SurveyFrame(const FrameSource& source, const std::string& id,
                                     const SurveyOptions& options);
/// The same for a frame in memory.
std::vector<SceneSurvey> SurveyFrame(const Frame& frame, const FrameDetections& detections,
                                     const ModelProfile& model);

}  // namespace frustum
