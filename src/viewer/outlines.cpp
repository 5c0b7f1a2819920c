#include "viewer/outlines.hpp"

#include <algorithm>
#include <optional>

namespace frustum::viewer {
namespace {

// A lens bends straight edges, so each is drawn in pieces.
constexpr int kRimPieces = 8;
constexpr int kEdgePieces = 32;

// Shortens a piece to its part within `bounds`, after Liang and Barsky. False if there is none.
bool Clip(const Box2d& bounds, Eigen::Vector2d& from, Eigen::Vector2d& to) {
  const Eigen::Vector2d low(bounds.left, bounds.top);
  const Eigen::Vector2d high(bounds.right, bounds.bottom);
  const Eigen::Vector2d step = to - from;
  double enter = 0;
  double leave = 1;
  for (int axis = 0; axis < 2; ++axis) {
    if (step[axis] == 0) {
      if (from[axis] < low[axis] || from[axis] > high[axis]) return false;
      continue;
    }
    const double at_low = (low[axis] - from[axis]) / step[axis];
    const double at_high = (high[axis] - from[axis]) / step[axis];
    enter = std::max(enter, std::min(at_low, at_high));
    leave = std::min(leave, std::max(at_low, at_high));
  }
  if (!(enter < leave) || !step.allFinite()) return false;
  if (leave < 1) to = from + leave * step;
  if (enter > 0) from += enter * step;
  return true;
}

void AddEdge(const Projector& projector, const Eigen::Vector3d& start, const Eigen::Vector3d& end,
             const Box2d& bounds, std::vector<Line2d>& lines) {
  std::optional<Eigen::Vector2d> last = projector.Pixel(start);
  for (int i = 1; i <= kEdgePieces; ++i) {
    const std::optional<Eigen::Vector2d> next =
        projector.Pixel(start + (end - start) * i / kEdgePieces);
    if (last && next) {
      Eigen::Vector2d from = *last;
      Eigen::Vector2d to = *next;
      if (Clip(bounds, from, to)) {
        if (lines.empty() || lines.back().back() != from) lines.push_back({from});
        lines.back().push_back(to);
      }
    }
    last = next;
  }
}

}  // namespace

Transform WorldFromLidar(const Calibration& calibration) {
  Transform world_from_level;
  world_from_level.linear() = Eigen::Matrix3d{{0, 0, 1}, {-1, 0, 0}, {0, -1, 0}};
  world_from_level.translation() = Eigen::Vector3d(0, 0, kKittiCameraHeight);
  return world_from_level * calibration.level_from_camera * calibration.camera_from_lidar;
}

std::vector<Line3d> FrustumEdges(const Projector& projector, const Box2d& box, double range) {
  const std::array<Eigen::Vector2d, 4> corners{
      {{box.left, box.top}, {box.right, box.top}, {box.right, box.bottom}, {box.left, box.bottom}}};
  const Eigen::Vector3d apex = projector.PointAt(corners[0], 0);
  std::vector<Line3d> lines;
  Line3d rim;
  for (int side = 0; side < 4; ++side) {
    const Eigen::Vector2d step = (corners[(side + 1) % 4] - corners[side]) / kRimPieces;
    for (int i = 0; i < kRimPieces; ++i) {
      const Eigen::Vector3d ray = projector.PointAt(corners[side] + i * step, 1) - apex;
      rim.emplace_back(apex + range * ray.normalized());
      if (i == 0) lines.push_back({apex, rim.back()});
    }
  }
  rim.push_back(lines.front().back());
  lines.push_back(std::move(rim));
  return lines;
}

std::vector<Line2d> ProjectedEdges(const Projector& projector,
                                   const std::array<Eigen::Vector3d, 8>& corners,
                                   const Box2d& bounds) {
  std::vector<Line2d> lines;
  for (int i = 0; i < 4; ++i) {
    AddEdge(projector, corners[i], corners[(i + 1) % 4], bounds, lines);
    AddEdge(projector, corners[i + 4], corners[(i + 1) % 4 + 4], bounds, lines);
    AddEdge(projector, corners[i], corners[i + 4], bounds, lines);
  }
  return lines;
}

}  // namespace frustum::viewer
