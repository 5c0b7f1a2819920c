#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "geometry/assignment.hpp"
#include "io/json.hpp"

// How well tracks follow the labelled objects: HOTA, as Luiten et al. define it, and the MOTA and
// id switches of CLEAR MOT.

namespace frustum {

/// One frame of a sequence, as scoring sees it.
struct TrackedObjects {
  std::vector<int> truths;  ///< The track of each label that counts.
  std::vector<int> found;   ///< The track of each result that counts.
  /// A label's place, a result's place and their IoU, for each pair that overlaps.
  std::vector<WeightedPair> overlaps;
};

/// Sums over sequences. The figures are in percent, and unset where there is no label.
class TrackScores {
 public:
  /// Its frames are in the order of time, and its track ids are its own.
  void AddSequence(std::span<const TrackedObjects> frames);

  std::size_t Objects() const { return truths_; }
  std::optional<double> Hota() const { return MeanOverLevels(0.5, 0.5); }
  std::optional<double> DetectionAccuracy() const { return MeanOverLevels(1, 0); }
  std::optional<double> AssociationAccuracy() const { return MeanOverLevels(0, 1); }
  std::optional<double> Mota() const;
  /// How often a label is matched with another track than at its last match.
  std::size_t IdSwitches() const { return switches_; }

 private:
  // HOTA is a mean over the IoUs 0.05, 0.1, ... 0.95.
  static constexpr std::size_t kLevels = 19;

  void AddHota(std::span<const TrackedObjects> frames);
  void AddClear(std::span<const TrackedObjects> frames);
  std::optional<double> MeanOverLevels(double detection_power, double association_power) const;

  std::size_t truths_ = 0;
  std::size_t found_ = 0;
  std::array<double, kLevels> hits_{};
  std::array<double, kLevels> association_sums_{};
  std::size_t matches_ = 0;  // Those of CLEAR MOT.
  std::size_t switches_ = 0;
};

using NamedTrackScores = std::vector<std::pair<std::string, TrackScores>>;

/// A table for a terminal, with a row for each name.
std::string FormatTrackTable(const NamedTrackScores& scores);
OrderedJson TrackScoresJson(const TrackScores& scores);

}  // namespace frustum
