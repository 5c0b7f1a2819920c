#pragma once

#include <array>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/labels/lidar_labels.hpp"

// The figures of a drive, which are taken in the LiDAR frame and so count each object once, however
// many cameras see it. docs/inference.md defines them.

namespace frustum {

/// The far ends of the bands of range, in metres. Objects beyond the last are not scored.
inline constexpr std::array kRangeBands{20.0, 35.0, 50.0};

/// A labelled object that counts, or a found object that matches no label.
struct ObjectMatch {
  std::string scene;
  std::size_t label = 0;     ///< Its place among the frame's labels, from 1; 0 for a false object.
  std::size_t instance = 0;  ///< Its place among the found objects, from 1; 0 for a missed one.
  std::string class_name;
  double range = 0;
  Eigen::Vector3d size = Eigen::Vector3d::Zero();
  double mask_iou = 0;  ///< These two are in 0..1.
  double box_iou = 0;
  bool is_backwards = false;
  bool is_right = false;  ///< Whether its box needs no correction.
  std::optional<int> label_track;
  std::optional<int> track;  ///< The instance's.
  /// For a label, each instance that has some of its points, with their IoU.
  std::vector<std::pair<std::size_t, double>> overlaps;
};

/// By a label's class and size, and by the `box_iou` and `is_backwards` of what was found for it.
bool NeedsNoCorrection(const ObjectMatch& match, const std::string& found_class);

struct MatchOptions {
  std::vector<std::string> classes;  ///< Empty for all. Labels of the others count for nothing.
  double near_clip = 1.7;
  bool is_in_view = false;  ///< Whether only the labels that a camera faces count.
  /// Whether nothing else was labelled, as in KITTI, so that no object out there is false.
  bool are_labels_in_view = false;
};

/// Matches a frame's objects with its labels, by their points. The frame's views need no images
/// where their calibrations have a size.
std::vector<ObjectMatch> MatchObjects(const Frame& frame, std::span<const FrameObject> labels,
                                      const FrameObjects& found, const MatchOptions& options);

/// Sums over objects. The figures are in percent, and unset where there is nothing to divide by.
struct PanopticScores {
  void Add(const ObjectMatch& match);

  std::optional<double> Recall() const { return Share(static_cast<double>(found), objects); }
  std::optional<double> MaskIou() const { return Share(mask_iou_sum, objects); }
  std::optional<double> BoxIou() const { return Share(box_iou_sum, objects); }
  std::optional<double> Backwards() const { return Share(static_cast<double>(backwards), found); }
  std::optional<double> PanopticQuality() const {
    return Share(2 * mask_iou_sum, objects + found + false_objects);
  }
  std::optional<double> Ready() const {
    return Share(static_cast<double>(right), objects + false_objects);
  }

  std::size_t objects = 0;
  std::size_t found = 0;
  std::size_t false_objects = 0;
  std::size_t backwards = 0;
  std::size_t right = 0;
  double mask_iou_sum = 0;
  double box_iou_sum = 0;

 private:
  static std::optional<double> Share(double sum, std::size_t count) {
    return count == 0 ? std::nullopt : std::optional(100 * sum / static_cast<double>(count));
  }
};

/// The scores of some objects, in all and in each band of range.
struct RangedScores {
  void Add(const ObjectMatch& match);

  PanopticScores whole;
  std::array<PanopticScores, kRangeBands.size()> bands;
};

struct DriveScores {
  void AddFrame(std::span<const ObjectMatch> matches);

  std::size_t scenes = 0;
  RangedScores all;
  std::map<std::string, RangedScores> classes;
};

}  // namespace frustum
