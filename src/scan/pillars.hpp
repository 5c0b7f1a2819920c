#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <Eigen/Core>

// A pillar is a narrow column of a scan in which something stands on the ground. Its channels are
// part of the proposer's model format: stored weights depend on them.

namespace frustum {

inline constexpr double kPillarWidth = 0.2;
inline constexpr int kPillarChannels = 48;
/// In metres.
inline constexpr double kDefaultReach = 80;
inline constexpr double kMostReach = 300;

/// A cell of a grid, as its row times kCellKeyRow plus its column. Cells sort by rows.
using CellKey = std::int64_t;
inline constexpr CellKey kCellKeyRow = 1 << 20;
/// No scan has this many rows of pillars, so several scans can lie on one grid, that far apart.
inline constexpr CellKey kPillarRows = 4096;

/// A row for each cell, and a column for each channel.
using CellValues = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

struct Pillars {
  std::vector<CellKey> keys;  ///< Ascending.
  /// For each: the mean x and y of its points, the ground's z there, and the lowest and the highest
  /// of those points' heights above the ground. Only the points that may be an object's count.
  struct Place {
    Eigen::Vector3f foot = Eigen::Vector3f::Zero();
    float bottom = 0;
    float top = 0;
    int points = 0;
  };
  std::vector<Place> places;
  CellValues channels;
};

/// Of points in a frame whose z is up, and whose origin is the LiDAR or lies under it. They use no
/// intensity, and do not depend on the origin's height.
Pillars MakePillars(std::span<const Eigen::Vector3f> points, double reach);

}  // namespace frustum
