#include "propose/box_frustums.hpp"

#include <algorithm>
#include <atomic>

#include <fmt/format.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "frustum/error.hpp"

namespace frustum {
namespace {

// How far the frustum reaches past the 3D box, in metres. The networks may move the box that far.
constexpr double kBoxSurroundings = 0.8;
// The camera steps back until the box's nearest corner is this far away.
constexpr double kLeastBoxDepth = 3;
// Nothing is drawn, so the image only has to hold the 2D box and any model's margin.
constexpr int kImaginedSide = 4000;

// The camera is as high above the box's bottom as the networks' level frame has it.
View ImagineView(const LidarBox& box, const Upright& upright, Box2d& outline) {
  const LidarBox standing = upright.FromLidar(box);
  const double height = standing.center.z() - box.size.z() / 2 + kKittiCameraHeight;
  View view;
  Transform& camera_from_lidar = view.calibration.camera_from_lidar;
  camera_from_lidar.linear() =
      upright.CameraFromLidar(std::atan2(standing.center.y(), standing.center.x()));
  camera_from_lidar.translation() = Eigen::Vector3d(0, height, 0);
  const std::array corners = box.Corners();
  for (const Eigen::Vector3d& corner : corners)
    camera_from_lidar.translation().z() +=
        std::max(0.0, kLeastBoxDepth - (camera_from_lidar * corner).z());
  Eigen::AlignedBox2d seen;
  for (const Eigen::Vector3d& corner : corners)
    seen.extend((camera_from_lidar * corner).hnormalized());
  const double focal_length = kImaginedSide / (2 * seen.sizes().maxCoeff());
  const Eigen::Array2d center = kImaginedSide / 2.0 - focal_length * seen.center().array();
  view.calibration.image_from_camera =
      Projection{{focal_length, 0, center.x(), 0}, {0, focal_length, center.y(), 0}, {0, 0, 1, 0}};
  view.calibration.image_width = view.calibration.image_height = kImaginedSide;
  const Eigen::Array2d low = focal_length * seen.min().array() + center;
  const Eigen::Array2d high = focal_length * seen.max().array() + center;
  outline = {low.x(), low.y(), high.x(), high.y()};
  return view;
}

Frustum CutAround(BoxView seen, double margin, FrustumOrigin& origin) {
  origin.calibration = seen.view.calibration;
  std::vector<std::uint32_t> places;
  Frustum frustum =
      CutFrustumAt(CameraView(seen.points, seen.view, 0), seen.outline, margin, origin, places);
  for (std::uint32_t& index : origin.scan_indices) index = seen.indices[index];
  origin.surroundings = std::move(seen.indices);
  return frustum;
}

}  // namespace

BoxView ViewBox(const Frame& frame, const tracking::PointGrid& grid, const LidarBox& box) {
  const Upright upright(frame);
  BoxView seen;
  seen.view = ImagineView(box, upright, seen.outline);
  for (const tracking::BoxPoint& point : grid.Select(upright.FromLidar(box), kBoxSurroundings))
    seen.indices.push_back(point.index);
  std::ranges::sort(seen.indices);
  for (const std::uint32_t index : seen.indices) {
    seen.points.points.push_back(frame.cloud.points[index]);
    if (!frame.cloud.intensities.empty())
      seen.points.intensities.push_back(frame.cloud.intensities[index]);
  }
  return seen;
}

void CutFrustumsAround(const Frame& frame, std::span<const FrameObject> boxes,
                       const ProposerOptions& options, Proposals& proposals) {
  if (boxes.empty()) return;
  if (boxes.size() + proposals.frustums.size() > kMaxObjectsPerScene) {
    throw InputError(frame.id,
                     fmt::format("has more boxes than the limit of {}", kMaxObjectsPerScene));
  }
  const tracking::PointGrid grid(frame.cloud.points, Upright(frame));
  std::vector<Frustum> frustums(boxes.size());
  std::vector<FrustumOrigin> origins(boxes.size());
  std::atomic<std::size_t> points = 0;
  const auto cut_one = [&](std::size_t k) {
    const std::optional<int> class_index = options.WantedClass(boxes[k].class_name);
    if (!class_index) return;
    origins[k] = {.class_index = *class_index, .score = boxes[k].score, .proposal = boxes[k]};
    frustums[k] = CutAround(ViewBox(frame, grid, boxes[k].box), options.margin, origins[k]);
    RequireFrustumPoints(frame, points += frustums[k].points.size());
  };
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(std::size_t{0}, boxes.size(), cut_one); });
  for (std::size_t k = 0; k < boxes.size(); ++k) {
    if (!origins[k].proposal) {
      proposals.other_classes.push_back(boxes[k].class_name);
    } else if (!frustums[k].points.empty()) {
      proposals.frustums.push_back(std::move(frustums[k]));
      proposals.origins.push_back(std::move(origins[k]));
    }
  }
}

}  // namespace frustum
