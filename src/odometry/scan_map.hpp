#pragma once

#include <memory>

#include "odometry/thin_scan.hpp"

namespace frustum::odometry {

/// Where a scan lies in a map.
struct Alignment {
  Transform map_from_scan = Transform::Identity();
  /// About how many of the scan's probes lie on the map's walls and posts.
  double fit = 0;
  /// How many of them agree on it along the level direction in which the fewest do.
  int support = 0;
  int ground_support = 0;  ///< The same upwards.
  /// Whether surfaces that face every way agree on it. They do not in a tunnel, or at a wrong
  /// place.
  bool holds = false;
  /// The level direction, in the map, that the fewest surfaces face.
  Eigen::Vector3d weakest = Eigen::Vector3d::UnitX();
};

/// The points around one place, with z up, to which scans are aligned. One thread may use it.
class ScanMap {
 public:
  explicit ScanMap(Points points);
  ScanMap(ScanMap&& other) noexcept;
  ScanMap& operator=(ScanMap&& other) noexcept;
  ~ScanMap();

  /// The map around a scan, in that scan's frame, with its points added where there were none.
  ScanMap Extended(const Points& scan, const Transform& map_from_scan) const;

  /// Quick and rough, from a guess that may be off by a metre and some degrees.
  Alignment Approach(const Points& probes, const Transform& guess) const;
  /// From a guess that may be off by a few decimetres.
  Alignment Refine(const Points& probes, const Transform& guess) const;
  Alignment Align(const Points& probes, const Transform& guess) const {
    return Refine(probes, Approach(probes, guess).map_from_scan);
  }

  class Surfaces;

 private:
  std::unique_ptr<const Surfaces> surfaces_;  // Null where there are too few points.
};

}  // namespace frustum::odometry
