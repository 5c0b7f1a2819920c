#include "scan/neighbourhood.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include <Eigen/Geometry>

#include "scan/grid.hpp"

namespace frustum {
namespace {

constexpr float kColumnWidth = 0.4F;
constexpr int kColumnsPerPlot = 3;  // Along each side of a plot, which has one ground height.
constexpr float kStandingHeight = 0.25F;
// Points beyond this many metres, along either axis, share the outermost columns.
constexpr float kColumnReach = 150;
constexpr int kNoColumn = -1;

// From 0 towards 1, and a half at `half`.
float Squashed(float value, float half) { return value / (value + half); }

// The y axis points down, so the ground has the largest y and the top has the least.
struct PointColumn {
  Eigen::Array2i at;
  float top = std::numeric_limits<float>::max();
  float ground = std::numeric_limits<float>::lowest();
  Eigen::AlignedBox2f picture;  // In du and dv.
  Eigen::AlignedBox2f footprint;
  bool is_clustered = false;
  float fill = 0;
  float length = 0;

  bool Stands() const { return ground - top > kStandingHeight; }
};

std::vector<Eigen::Array2i> PlaceOnGrid(std::span<const FrustumPoint> points,
                                        Eigen::Array2i& last) {
  const auto square = [](float metres) {
    // A NaN goes to the first square.
    return static_cast<int>(
        (std::min(kColumnReach, std::max(-kColumnReach, metres)) + kColumnReach) / kColumnWidth);
  };
  std::vector<Eigen::Array2i> places;
  places.reserve(points.size());
  Eigen::AlignedBox2i all;
  for (const FrustumPoint& point : points) {
    all.extend(places.emplace_back(square(point[kX]), square(point[kZ])).matrix());
  }
  // Whole plots, so that no point moves the plots of the others.
  const Eigen::Array2i first = all.min().array() / kColumnsPerPlot * kColumnsPerPlot;
  for (Eigen::Array2i& place : places) place -= first;
  last = all.max().array() - first;
  return places;
}

void MeasureCluster(int seed, Grid<int>& grid, std::vector<PointColumn>& columns,
                    std::vector<int>& members) {
  members.assign(1, seed);
  columns[seed].is_clustered = true;
  Eigen::AlignedBox2f picture;
  Eigen::AlignedBox2f footprint;
  for (std::size_t next = 0; next < members.size(); ++next) {
    const PointColumn& column = columns[members[next]];
    picture.extend(column.picture);
    footprint.extend(column.footprint);
    Grid<int>::Around(column.at, [&](const Eigen::Array2i& at) {
      const int other = grid[at];
      if (other == kNoColumn || columns[other].is_clustered || !columns[other].Stands()) return;
      columns[other].is_clustered = true;
      members.push_back(other);
    });
  }
  const Eigen::AlignedBox2f box(Eigen::Vector2f(-1, -1), Eigen::Vector2f(1, 1));
  const float shared = picture.intersection(box).sizes().cwiseMax(0).prod();
  for (const int member : members) {
    columns[member].fill = shared / (picture.volume() + box.volume() - shared);
    columns[member].length = footprint.diagonal().norm();
  }
}

}  // namespace

void DescribeNeighbourhoods(std::span<FrustumPoint> points) {
  if (points.empty()) return;
  Eigen::Array2i last;
  const std::vector<Eigen::Array2i> places = PlaceOnGrid(points, last);
  Grid<int> grid(last, kNoColumn);
  Grid<float> plots(last / kColumnsPerPlot, std::numeric_limits<float>::lowest());
  std::vector<PointColumn> columns;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const FrustumPoint& point = points[i];
    int& index = grid[places[i]];
    if (index == kNoColumn) {
      index = static_cast<int>(columns.size());
      columns.push_back({places[i]});
    }
    PointColumn& column = columns[index];
    column.top = std::min(column.top, point[kY]);
    column.picture.extend(Eigen::Vector2f(point[kDu], point[kDv]));
    column.footprint.extend(Eigen::Vector2f(point[kX], point[kZ]));
    float& lowest = plots[places[i] / kColumnsPerPlot];
    lowest = std::max(lowest, point[kY]);
  }
  for (PointColumn& column : columns) {
    Grid<float>::Around(column.at / kColumnsPerPlot, [&](const Eigen::Array2i& at) {
      column.ground = std::max(column.ground, plots[at]);
    });
  }
  std::vector<int> members;
  for (int k = 0; k < std::ssize(columns); ++k) {
    if (!columns[k].is_clustered && columns[k].Stands()) MeasureCluster(k, grid, columns, members);
  }
  for (std::size_t i = 0; i < points.size(); ++i) {
    const PointColumn& column = columns[grid[places[i]]];
    points[i][kIntensity] = Squashed(column.ground - points[i][kY], 0.4F);
    points[i][kRed] = Squashed(column.ground - column.top, 1);
    points[i][kGreen] = column.fill;
    points[i][kBlue] = Squashed(column.length, 4);
  }
}

}  // namespace frustum
