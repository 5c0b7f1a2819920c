#include "geometry/camera_view.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/Cholesky>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "core/image_bounds.hpp"
#include "geometry/boxes.hpp"

namespace frustum {
namespace {

// Stands in for the size of a missing image.
constexpr Box2d kUnknownImage{0, 0, 1 << 16, 1 << 16};
// Drivers write huge numbers, zeros or NaN for a beam that got no return.
constexpr float kMaxRange = 10'000;
constexpr std::size_t kPointsPerTask = 8192;

bool IsReturn(const Eigen::Vector3f& point) {
  const float squared_range = point.squaredNorm();
  return squared_range > 0 && squared_range < kMaxRange * kMaxRange;
}

float IntensityOf(const Scan& cloud, std::size_t index) {
  const float intensity = cloud.intensities.empty() ? 0 : cloud.intensities[index];
  return std::isfinite(intensity) ? std::clamp(intensity, 0.0F, 1.0F) : 0;
}

std::array<std::uint8_t, 3> ColorAt(const Image& image, double u, double v) {
  if (image.IsEmpty()) return {};
  const std::size_t at =
      3 * (static_cast<std::size_t>(v) * image.width + static_cast<std::size_t>(u));
  return {image.rgb[at], image.rgb[at + 1], image.rgb[at + 2]};
}

using Planes = std::array<std::array<float, 4>, 4>;
constexpr char kInside = 0;

// In the LiDAR frame: every point that may be drawn in `region` is on their positive sides, with
// more room than floats' rounding needs. Of a lens that bends, they only know which side it faces.
Planes PlanesAround(const Box2d& region, const Calibration& calibration) {
  const Projection image =
      calibration.image_from_camera * Eigen::Affine3d(calibration.camera_from_lidar).matrix();
  const std::array edges{region.left, region.top, region.right, region.bottom};
  Planes planes{};
  for (int side = 0; side < 4; ++side) {
    Eigen::RowVector4d plane = image.row(2);
    if (calibration.lens.IsIdeal()) {
      plane = (side < 2 ? 1 : -1) * (image.row(side % 2) - edges[side] * image.row(2));
    }
    plane /= plane.head<3>().norm();
    plane[3] += 0.02;
    if (plane.norm() < kMaxRange)
      Eigen::RowVector4f::Map(planes[side].data()) = plane.cast<float>();
  }
  return planes;
}

// A byte for each point: kInside, unless it is behind a plane, as most of a scan is. This has no
// branch, so the compiler takes several points at once.
#ifdef __x86_64__
[[gnu::target_clones("avx2", "default")]]
#endif
std::string FindSides(std::span<const Eigen::Vector3f> points, const Planes planes) {
  std::string sides(points.size(), kInside);
  char* side = sides.data();
  const auto* values = reinterpret_cast<const float*>(points.data());
  for (std::size_t i = 0; i < points.size(); ++i, values += 3) {
    int is_outside = 0;
    for (const auto& [a, b, c, d] : planes) {
      is_outside |= static_cast<int>(a * values[0] + b * values[1] + c * values[2] + d < 0);
    }
    side[i] = static_cast<char>(is_outside);
  }
  return sides;
}

}  // namespace

CameraView::CameraView(const Scan& cloud, const View& seen, double near_clip,
                       const std::optional<Box2d>& region)
    : projector_(seen.calibration),
      has_ideal_lens_(seen.calibration.lens.IsIdeal()),
      bounds_(KnownImageBounds(seen).value_or(kUnknownImage)),
      region_(region.value_or(bounds_)),
      likely_image_(ImageBounds(seen)) {
  const Calibration& calibration = seen.calibration;
  const Eigen::Affine3d camera_from_level(calibration.level_from_camera.inverse());
  image_from_level_ = calibration.image_from_camera * camera_from_level.matrix();

  std::vector<std::vector<ViewPoint>> parts(cloud.points.size() / kPointsPerTask + 1);
  // Isolated, so that a pipeline's thread takes up no other scene while it waits.
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(std::size_t{0}, parts.size(), [&](std::size_t k) {
      parts[k] = Project(cloud, seen.image, calibration, near_clip, k * kPointsPerTask);
    });
  });
  std::size_t count = 0;
  for (const std::vector<ViewPoint>& part : parts) count += part.size();
  points_.reserve(count);
  for (const auto& part : parts) points_.insert(points_.end(), part.begin(), part.end());
}

Box2d CameraView::BoundsOf(const View& view) {
  return KnownImageBounds(view).value_or(kUnknownImage);
}

std::vector<ViewPoint> CameraView::Project(const Scan& cloud, const Image& image,
                                           const Calibration& calibration, double near_clip,
                                           std::size_t first) const {
  const std::size_t end = std::min(first + kPointsPerTask, cloud.points.size());
  const bool is_fisheye = calibration.lens.model == Lens::Model::kFisheye;
  std::vector<ViewPoint> points;
  const std::string sides = FindSides(std::span(cloud.points).subspan(first, end - first),
                                      PlanesAround(region_, calibration));
  points.reserve(std::ranges::count(sides, kInside));
  for (std::size_t at = sides.find(kInside); at != std::string::npos;
       at = sides.find(kInside, at + 1)) {
    const std::size_t i = first + at;
    const Eigen::Vector3f& in_lidar = cloud.points[i];
    if (!IsReturn(in_lidar)) continue;
    const Eigen::Vector3d in_camera = calibration.camera_from_lidar * in_lidar.cast<double>();
    // At a fisheye's rim even far points have little depth.
    if ((is_fisheye ? in_camera.norm() : in_camera.z()) <= near_clip) continue;
    const Eigen::Vector2d pixel = projector_.Pixel(in_camera).value_or(Eigen::Vector2d(-1, -1));
    if (!region_.Contains(pixel.x(), pixel.y())) continue;
    points.push_back({calibration.level_from_camera * in_camera, pixel.x(), pixel.y(),
                      static_cast<std::uint32_t>(i), IntensityOf(cloud, i),
                      ColorAt(image, pixel.x(), pixel.y())});
  }
  return points;
}

Box2d CameraView::Clip(const Box2d& box) const { return Intersection(box, bounds_); }

std::vector<std::uint32_t> CameraView::Select(const Box2d& box) const {
  std::vector<std::uint32_t> selection;
  for (std::uint32_t i = 0; i < points_.size(); ++i) {
    if (box.Contains(points_[i].u, points_[i].v)) selection.push_back(i);
  }
  return selection;
}

void CameraView::SelectMargin(const Box2d& box, double margin,
                              std::vector<std::uint32_t>& selection) const {
  if (margin <= 0) return;
  for (const std::uint32_t index : Select(Grown(Clip(box), margin))) {
    if (!box.Contains(points_[index].u, points_[index].v)) selection.push_back(index);
  }
}

double CameraView::RayAngle(double u, double v) const {
  constexpr double kDepth = 20;
  const Eigen::Vector2d ideal = projector_.Undistort({u, v});
  // The point (x, y, kDepth) lies on two planes, one for u and one for v. Solve them for x.
  const Eigen::RowVector4d a = image_from_level_.row(0) - ideal.x() * image_from_level_.row(2);
  const Eigen::RowVector4d b = image_from_level_.row(1) - ideal.y() * image_from_level_.row(2);
  const double a_rest = a[2] * kDepth + a[3];
  const double b_rest = b[2] * kDepth + b[3];
  const double x = (a[1] * b_rest - b[1] * a_rest) / (a[0] * b[1] - a[1] * b[0]);
  return std::atan2(x, kDepth);
}

double CameraView::CenterAngle(const Box2d& clipped) const {
  return RayAngle((clipped.left + clipped.right) / 2, (clipped.top + clipped.bottom) / 2);
}

// A lens bends the box's sides, so this is the homography that fits a grid over the box best.
Eigen::Matrix3d CameraView::OffsetsFromIdealPixels(const Box2d& clipped) const {
  if (has_ideal_lens_) return OffsetsFromPixels(clipped);
  const Eigen::Matrix3d pixels_from_offsets = OffsetsFromPixels(clipped).inverse();
  const auto ideal_at = [&](double du, double dv) {
    return projector_.Undistort((pixels_from_offsets * Eigen::Vector3d(du, dv, 1)).head<2>());
  };
  const Eigen::Vector2d center = ideal_at(0, 0);
  const double scale = (ideal_at(1, 1) - ideal_at(-1, -1)).norm() + 1e-6;
  const Eigen::Matrix3d centered_from_ideal = OffsetsFromPixels(
      {center.x() - scale, center.y() - scale, center.x() + scale, center.y() + scale});

  Eigen::Matrix<double, 8, 8> normal = 1e-12 * Eigen::Matrix<double, 8, 8>::Identity();
  Eigen::Vector<double, 8> sums = Eigen::Vector<double, 8>::Zero();
  for (const double du : {-1, 0, 1}) {
    for (const double dv : {-1, 0, 1}) {
      const Eigen::Vector2d at = (ideal_at(du, dv) - center) / scale;
      const Eigen::Vector<double, 8> for_u{at.x(), at.y(), 1, 0, 0, 0, -du * at.x(), -du * at.y()};
      const Eigen::Vector<double, 8> for_v{0, 0, 0, at.x(), at.y(), 1, -dv * at.x(), -dv * at.y()};
      normal += for_u * for_u.transpose() + for_v * for_v.transpose();
      sums += du * for_u + dv * for_v;
    }
  }
  const Eigen::Vector<double, 8> h = normal.ldlt().solve(sums);
  return Eigen::Matrix3d{{h[0], h[1], h[2]}, {h[3], h[4], h[5]}, {h[6], h[7], 1}} *
         centered_from_ideal;
}

BoxWindow CameraView::Window(const Box2d& box) const {
  const Box2d clipped = Clip(box);
  const Eigen::Affine3d level_from_frustum(TurnAboutY(CenterAngle(clipped)));
  return {OffsetsFromIdealPixels(clipped) * image_from_level_ * level_from_frustum.matrix(),
          FindCutSides(clipped, likely_image_)};
}

Frustum CameraView::Cut(const Box2d& box, std::span<const std::uint32_t> selection,
                        int class_index) const {
  const Box2d clipped = Clip(box);
  const double center_u = (clipped.left + clipped.right) / 2;
  const double center_v = (clipped.top + clipped.bottom) / 2;
  Frustum frustum{
      .class_index = class_index, .angle = CenterAngle(clipped), .sides = Window(box).Sides()};
  const Eigen::Matrix3d frustum_from_level = TurnAboutY(-frustum.angle);

  frustum.points.reserve(selection.size());
  for (const std::uint32_t index : selection) {
    const ViewPoint& point = points_[index];
    const Eigen::Vector3f position = (frustum_from_level * point.in_level).cast<float>();
    const auto color = [&](int channel) { return static_cast<float>(point.rgb[channel]) / 255; };
    frustum.points.push_back({position.x(), position.y(), position.z(), point.intensity, color(0),
                              color(1), color(2),
                              static_cast<float>(2 * (point.u - center_u) / clipped.Width()),
                              static_cast<float>(2 * (point.v - center_v) / clipped.Height())});
  }
  return frustum;
}

}  // namespace frustum
