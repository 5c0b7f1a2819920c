#include "label/whole_frustum.hpp"

#include <algorithm>
#include <cmath>

#include "core/image_bounds.hpp"
#include "geometry/boxes.hpp"

namespace frustum {
namespace {

// How far past the first estimate's outline an unknown side lies, as a share of that outline.
constexpr double kUnknownSideReach = 0.1;
// The image beyond a known side, as a share of the box. It must hold any model's margin.
constexpr double kKnownSideRoom = 0.3;
// How far behind the near clip the nearest corner is to be, in metres.
constexpr double kNearRoom = 0.3;
// Of the box's longer side. Nothing is drawn, so this only keeps the rounding to pixels small.
constexpr double kBoxPixels = 2000;

using BoxCorners = std::array<Eigen::Vector3d, 8>;

// Without its camera matrix. It steps back from an object that is too near to be seen whole.
Calibration FaceObject(const Candidate& best, double near_clip) {
  const Transform& level_from_real = best.calibration.level_from_camera;
  const Transform level_from_lidar = level_from_real * best.calibration.camera_from_lidar;
  const Eigen::Vector3d place(0, level_from_real.translation().y(), 0);
  const Eigen::Vector3d ray = level_from_lidar * best.box.center - place;
  Calibration imagined;
  imagined.level_from_camera.translation() = place;
  const Eigen::Matrix3d turn = TurnAboutY(-std::atan2(ray.x(), ray.z()));
  imagined.camera_from_lidar.linear() = turn * level_from_lidar.linear();
  imagined.camera_from_lidar.translation() = turn * (level_from_lidar.translation() - place);
  double step_back = 0;
  for (const Eigen::Vector3d& corner : best.box.Corners()) {
    step_back =
        std::max(step_back, near_clip + kNearRoom - (imagined.camera_from_lidar * corner).z());
  }
  imagined.camera_from_lidar.translation().z() += step_back;
  return imagined;
}

// Left, top, right and bottom, at a depth of 1.
struct ObjectWindow {
  std::array<double, 4> sides{};
  std::array<bool, 4> is_known{};
};

// Such a side is that of another object's 2D box.
bool CutsThrough(const Candidate::Side& side, const Candidate& object, const Scan& cloud) {
  const std::size_t outside = std::ranges::count_if(object.mask, [&](const MaskPoint& point) {
    return side.signedDistance(cloud.points[point.index].cast<double>()) < 0;
  });
  return 10 * outside > object.mask.size();
}

ObjectWindow FindWindow(const CandidateGroup& group, const Scan& cloud,
                        const Transform& camera_from_lidar) {
  const BoxCorners corners = group[0].box.Corners();
  Eigen::AlignedBox2d outline;
  for (const Eigen::Vector3d& corner : corners)
    outline.extend((camera_from_lidar * corner).hnormalized());
  const Eigen::Vector2d low = outline.min() - kUnknownSideReach * outline.sizes();
  const Eigen::Vector2d high = outline.max() + kUnknownSideReach * outline.sizes();
  ObjectWindow window{{low.x(), low.y(), high.x(), high.y()}};
  for (const Candidate& member : group) {
    for (const auto& plane : member.sides) {
      if (CutsThrough(plane, group[0], cloud)) continue;
      // A real camera is somewhere else, so its side is carried over at the object's own depth:
      // at the place where the 3D box comes nearest to it.
      const Eigen::Vector3d corner = std::ranges::min(
          corners, {}, [&](const Eigen::Vector3d& one) { return plane.signedDistance(one); });
      const Eigen::Vector3d anchor = camera_from_lidar * Eigen::Vector3d(plane.projection(corner));
      if (anchor.z() < kNearRoom) continue;
      const Eigen::Vector3d inwards = camera_from_lidar.linear() * plane.normal();
      const int axis = std::abs(inwards.x()) > std::abs(inwards.y()) ? 0 : 1;
      const int side = inwards[axis] > 0 ? axis : axis + 2;
      const double at = anchor.hnormalized()[axis];
      double& sofar = window.sides.at(side);
      if (!window.is_known.at(side) || (side < 2 ? at < sofar : at > sofar)) sofar = at;
      window.is_known.at(side) = true;
    }
  }
  return window;
}

// Sets the camera matrix and the image's size, and returns the 2D box. The image ends at each
// unknown side, which is how a frustum learns that the object may go on.
std::optional<Box2d> FrameWindow(const ObjectWindow& window, Calibration& imagined) {
  const auto [left, top, right, bottom] = window.sides;
  const Eigen::Vector2d size(right - left, bottom - top);
  if (!(size.minCoeff() > size.maxCoeff() / 100)) return std::nullopt;
  const double focal_length = kBoxPixels / size.maxCoeff();
  const Eigen::Vector2d pixels = focal_length * size;
  const auto room = [&](int side) {
    return window.is_known.at(side) ? kKnownSideRoom * pixels[side % 2] : 0;
  };
  imagined.image_from_camera = Projection{{focal_length, 0, room(0) - focal_length * left, 0},
                                          {0, focal_length, room(1) - focal_length * top, 0},
                                          {0, 0, 1, 0}};
  imagined.image_width = static_cast<int>(room(0) + pixels.x() + room(2));
  imagined.image_height = static_cast<int>(room(1) + pixels.y() + room(3));
  return Box2d{room(0), room(1), room(0) + pixels.x(), room(1) + pixels.y()};
}

// A scan that ends with the image, as a cropped one does, has nothing to add. A second look would
// only tell the networks that the part which they see is the whole object.
bool GoesPastImage(std::span<const std::uint32_t> points, const Scan& cloud,
                   const Calibration& calibration) {
  constexpr double kRim = 0.005;  // As a share of the image, for a scan cropped by another tool.
  const Projector projector(calibration);
  const Box2d image = Grown(ImageBounds({.calibration = calibration}), kRim);
  return std::ranges::any_of(points, [&](std::uint32_t index) {
    const auto pixel =
        projector.Pixel(calibration.camera_from_lidar * cloud.points[index].cast<double>());
    return !pixel || !image.Contains(pixel->x(), pixel->y());
  });
}

}  // namespace

std::optional<WholeFrustum> CutWholeFrustum(const CandidateGroup& group, const Scan& cloud,
                                            const PointColors& colors,
                                            const ProposerOptions& options) {
  const Candidate& best = group[0];
  View imagined{.calibration = FaceObject(best, std::max(options.near_clip, kDefaultNearClip))};
  const std::optional<Box2d> box = FrameWindow(
      FindWindow(group, cloud, imagined.calibration.camera_from_lidar), imagined.calibration);
  if (!box) return std::nullopt;
  const CameraView view(cloud, imagined, options.near_clip);
  WholeFrustum whole{.origin = {best.class_index, best.detector_score, {}, imagined.calibration}};
  std::vector<std::uint32_t> places;
  whole.frustum = CutFrustumAt(view, *box, options.margin, whole.origin, places);
  if (!GoesPastImage(whole.origin.scan_indices, cloud, best.calibration)) return std::nullopt;
  for (std::size_t i = 0; i < places.size() && !colors.empty(); ++i) {
    const auto& color = colors[view.Points()[places[i]].scan_index];
    for (int k = 0; k < 3; ++k)
      whole.frustum.points[i].at(kRed + k) = static_cast<float>(color.at(k)) / 255;
  }
  return whole;
}

}  // namespace frustum
