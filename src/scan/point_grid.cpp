#include "scan/point_grid.hpp"

#include <algorithm>
#include <numeric>

namespace frustum::tracking {
namespace {

// The cells are 2 m wide. Those at the rim also hold all that is beyond them.
constexpr int kCellsAcross = 128;

int CellOf(float metres) {
  return static_cast<int>(std::clamp(metres / 2 + kCellsAcross / 2.0F, 0.0F, kCellsAcross - 1.0F));
}

}  // namespace

PointGrid::PointGrid(std::span<const Eigen::Vector3f> points, const Upright& upright)
    : starts_(kCellsAcross * kCellsAcross + 1) {
  const Eigen::Matrix3f upright_from_lidar = upright.Axes(0).transpose().cast<float>();
  const auto for_each = [&](const auto& visit) {
    for (std::uint32_t k = 0; k < points.size(); ++k) {
      const Eigen::Vector3f place = upright_from_lidar * points[k];
      if (std::isfinite(place.sum()))
        visit(CellOf(place.x()) * kCellsAcross + CellOf(place.y()), BoxPoint{k, place});
    }
  };
  for_each([&](int cell, const BoxPoint& /*point*/) { ++starts_[cell]; });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  points_.resize(starts_.back());
  for_each([&](int cell, const BoxPoint& point) { points_[--starts_[cell]] = point; });
}

std::vector<BoxPoint> PointGrid::Select(const LidarBox& box, double margin) const {
  const Eigen::Matrix3f axes = box.axes.cast<float>();
  const Eigen::Vector3f center = box.center.cast<float>();
  const Eigen::Vector3f half = (box.size.array() / 2 + margin).cast<float>();
  const Eigen::Vector3f reach = axes.cwiseAbs() * half;
  std::vector<BoxPoint> inside;
  if (!std::isfinite(center.sum() + reach.sum())) return inside;
  const int left = CellOf(center.y() - reach.y());
  const int right = CellOf(center.y() + reach.y());
  for (int row = CellOf(center.x() - reach.x()); row <= CellOf(center.x() + reach.x()); ++row) {
    const std::uint32_t end = starts_[row * kCellsAcross + right + 1];
    for (std::uint32_t k = starts_[row * kCellsAcross + left]; k < end; ++k) {
      const Eigen::Vector3f place = axes.transpose() * (points_[k].place - center);
      if ((place.array().abs() <= half.array()).all()) inside.push_back({points_[k].index, place});
    }
  }
  return inside;
}

}  // namespace frustum::tracking
