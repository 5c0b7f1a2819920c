#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/interfaces.hpp"
#include "propose/proposer.hpp"

// A candidate is what the networks made of one frustum, carried into the LiDAR frame.

namespace frustum {

struct MaskPoint {
  std::uint32_t index = 0;  ///< In the scan.
  float probability = 0;
};

struct Candidate {
  using Side = Eigen::Hyperplane<double, 3, Eigen::DontAlign>;

  Candidate() = default;
  /// `classes` are the segmenter's. Only the estimate of a model that verifies needs them.
  Candidate(FrustumOrigin origin, const FrustumEstimate& estimate,
            std::span<const std::string> classes = {});

  /// The 2D score, lowered as far as the 3D box is in doubt.
  double Score() const { return Discounted(detector_score, quality); }
  /// How far its mask is to be trusted, in 0..1.
  double Trust() const { return presence.value_or(quality); }
  /// Whether the two could be one object.
  bool IsAlike(const Candidate& other) const {
    return presence ? family == other.family : class_index == other.class_index;
  }
  /// Whether its 2D box cannot make an object.
  bool IsUnfounded(double min_score) const {
    return detector_score < min_score || (is_own_vehicle && min_score > 0);
  }
  /// Whether an image's edge cuts its 2D box, so that the object may go on beyond it.
  bool IsCut() const { return sides.size() < 4; }
  /// Multiplies a positive score by `share`, and lowers a negative one by as much.
  static double Discounted(double score, double share) {
    return score - std::abs(score) * (1 - share);
  }

  int class_index = 0;
  double detector_score = 1;
  double quality = 1;
  /// From a model that verifies: the probability that the mask is that of such an object.
  std::optional<double> presence;
  /// The same for classes of which a model that verifies may take one for the other.
  int family = 0;
  bool is_own_vehicle = false;
  LidarBox box;
  /// The points in its 2D box, and those of them that are on the object. Both are in the scan's
  /// order.
  std::vector<std::uint32_t> judged;
  std::vector<MaskPoint> mask;
  std::vector<Sighting> sightings;
  FoundBy found_by = FoundBy::kCamera;
  std::optional<bool> is_backed = true;
  std::vector<std::uint32_t> surroundings;  ///< As in FrustumOrigin.
  Calibration calibration;                  ///< Of the camera whose frustum it comes from.
  /// The frustum's sides that are not an image's edge. Each is positive inside.
  std::vector<Side> sides;
};

/// How many of the smaller mask's points are in the other mask too, as a share. 0 if it has none.
double MaskOverlap(const Candidate& a, const Candidate& b);

/// Whether the spheres around two boxes meet.
inline bool AreNear(const LidarBox& a, const LidarBox& b) {
  return 2 * (a.center - b.center).norm() < a.size.norm() + b.size.norm();
}

}  // namespace frustum
