#include "check/box_fit.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "frustum/projector.hpp"
#include "geometry/camera_view.hpp"
#include "geometry/true_object.hpp"

namespace frustum {
namespace {

constexpr std::string_view kInverse =
    "the transform seems to go the other way: swap camera_from_lidar and lidar_from_camera";

using Change = std::function<void(Calibration&)>;

// Over the ground, from the box's top and bottom rays. Unset if the box cannot tell.
std::optional<double> ImpliedDistance(const SizedBox& sized, const Calibration& calibration,
                                      const Box2d& image) {
  const Box2d& box = sized.box;
  if (box.Height() < kMinObjectHeight || box.top < image.top + 2 || box.bottom > image.bottom - 2) {
    return std::nullopt;
  }
  const Projector projector(calibration);
  const auto slope = [&](double v) {
    const Eigen::Vector2d pixel((box.left + box.right) / 2, v);
    const Eigen::Vector3d ray = calibration.level_from_camera.linear() *
                                (projector.PointAt(pixel, 2) - projector.PointAt(pixel, 1));
    return ray.y() / std::hypot(ray.x(), ray.z());
  };
  const double distance = sized.size[2] / (slope(box.bottom) - slope(box.top));
  return distance > 0 && std::isfinite(distance) ? std::optional(distance) : std::nullopt;
}

double ShareAt(const CameraView& view, const SizedBox& sized, double distance) {
  // The ground at the box's foot is at that distance in any reading.
  Box2d upper = sized.box;
  upper.bottom -= 0.25 * upper.Height();
  const std::vector<std::uint32_t> inside = view.Select(upper);
  const auto near = std::ranges::count_if(inside, [&](std::uint32_t index) {
    const Eigen::Vector3d& point = view.Points()[index].in_level;
    const double range = std::hypot(point.x(), point.z());
    return range > 0.8 * distance && range < 1.2 * distance + sized.size[0] / 2;
  });
  return static_cast<double>(near) / static_cast<double>(std::max<std::size_t>(inside.size(), 1));
}

BoxFit MeasureChanged(std::span<const FitSample> samples, const Change& change) {
  BoxFit fit;
  for (const FitSample& sample : samples) {
    Scene scene = sample.scene;
    change(scene.calibration);
    const CameraView view(scene, kDefaultNearClip);
    for (const SizedBox& sized : sample.boxes) {
      const std::optional<double> distance =
          ImpliedDistance(sized, scene.calibration, view.Bounds());
      if (!distance) continue;
      ++fit.boxes;
      fit.share += ShareAt(view, sized, *distance);
    }
  }
  fit.share /= static_cast<double>(std::max<std::size_t>(fit.boxes, 1));
  return fit;
}

std::string Describe(const Eigen::Matrix3d& axes) {
  std::array<std::string, 3> names;
  for (int row = 0; row < 3; ++row) {
    int column = 0;
    axes.row(row).cwiseAbs().maxCoeff(&column);
    names[row] = fmt::format("{}{}", axes(row, column) < 0 ? "-" : "", "xyz"[column]);
  }
  return fmt::format("the scans seem {}: the calibration is for points ({}), not (x, y, z)",
                     axes.determinant() < 0 ? "mirrored" : "turned", fmt::join(names, ", "));
}

std::vector<std::pair<std::string, Change>> OtherReadings() {
  std::vector<std::pair<std::string, Change>> readings;
  readings.emplace_back(kInverse, [](Calibration& calibration) {
    calibration.camera_from_lidar = calibration.camera_from_lidar.inverse();
    calibration.level_from_camera = LevelFromCamera(calibration.camera_from_lidar);
  });
  std::array order{0, 1, 2};
  do {
    for (int signs = 0; signs < 8; ++signs) {
      Eigen::Matrix3d axes = Eigen::Matrix3d::Zero();
      for (int row = 0; row < 3; ++row) axes(row, order[row]) = (signs >> row & 1) != 0 ? -1 : 1;
      readings.emplace_back(Describe(axes), [axes](Calibration& calibration) {
        calibration.camera_from_lidar.linear() *= axes;
      });
    }
  } while (std::ranges::next_permutation(order).found);
  return readings;
}

}  // namespace

BoxFit MeasureFit(std::span<const FitSample> samples) {
  return MeasureChanged(samples, [](Calibration& /*calibration*/) {});
}

std::optional<BetterFit> FindBetterFit(std::span<const FitSample> samples, const BoxFit& fit) {
  // The best of many readings fits a few boxes by chance.
  double least = fit.share + 0.15 + 0.5 / static_cast<double>(std::max<std::size_t>(fit.boxes, 1));
  std::optional<BetterFit> best;
  if (least >= 0.8) return best;
  for (const auto& [description, change] : OtherReadings()) {
    const BoxFit other = MeasureChanged(samples, change);
    if (other.share <= least) continue;
    Calibration calibration = samples[0].scene.calibration;
    change(calibration);
    best = {description, other, calibration.camera_from_lidar};
    // A turn is often the inverse but for its shift, which the fit hardly tells. The inverse is the
    // likelier mistake.
    least = other.share + (description == kInverse ? 0.2 : 0.02);
  }
  return best;
}

}  // namespace frustum
