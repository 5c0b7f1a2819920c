#include "propose/frustums.hpp"

#include <atomic>
#include <limits>

#include <fmt/format.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "core/classes.hpp"
#include "core/frames.hpp"
#include "formats/kitti/kitti_labels.hpp"
#include "frustum/error.hpp"
#include "geometry/boxes.hpp"
#include "label/own_vehicle.hpp"

namespace frustum {
namespace {

static_assert(kMaxObjectsPerScene <= std::numeric_limits<std::uint16_t>::max());

std::string WhyEmpty(const CameraView& view, const Box2d& box) {
  if (box.IsEmpty()) return "the box has no area";
  return view.Clip(box).IsEmpty() ? "the box is outside the image" : "the box holds no points";
}

class FrameCutter {
 public:
  FrameCutter(const Frame& frame, const CutOptions& options) : frame_(frame), options_(options) {
    if (!options.keeps_colors) return;
    cut_.colors.resize(frame.cloud.points.size());
    squareness_.resize(frame.cloud.points.size());
  }

  void AddView(std::size_t index, std::span<const Detection> detections) {
    const View& seen = frame_.views[index];
    const std::optional<Box2d> hull =
        options_.keeps_colors
            ? std::nullopt
            : std::optional(HullOfFrustums(detections, CameraView::BoundsOf(seen), options_));
    const CameraView view(frame_.cloud, seen, options_.near_clip, hull);
    if (options_.keeps_colors && !seen.image.IsEmpty()) KeepColors(view, seen.calibration);
    std::vector<Frustum> frustums(detections.size());
    std::vector<FrustumOrigin> origins(detections.size());
    const auto cut_one = [&](std::size_t k) {
      const auto& [class_name, box, score] = detections[k];
      const std::optional<int> class_index = FindClass(options_.classes, class_name);
      if (!class_index) return;
      origins[k] = {*class_index, score, {index, k, box}, seen.calibration};

      std::vector<std::uint32_t> places;
      frustums[k] = CutFrustumAt(view, options_.margin, origins[k], places);
      NoteBonnet(frustums[k], class_name, CameraView::BoundsOf(seen), origins[k]);
      frustum_points_ += places.size();
      if (frustum_points_ > kMaxFrustumPointsPerScene) {
        throw InputError(frame_.id,
                         fmt::format("its boxes together hold more points than the limit of {}",
                                     kMaxFrustumPointsPerScene));
      }
    };
    tbb::this_task_arena::isolate(
        [&] { tbb::parallel_for(std::size_t{0}, detections.size(), cut_one); });

    for (std::size_t k = 0; k < detections.size(); ++k) {
      const Detection& detection = detections[k];
      if (!FindClass(options_.classes, detection.class_name)) {
        cut_.other_classes.push_back(detection.class_name);
      } else if (frustums[k].points.empty()) {
        cut_.empty_boxes.push_back({frame_.id, detection, WhyEmpty(view, detection.box),
                                    seen.camera == kOnlyCamera ? "" : seen.camera});
      } else {
        cut_.frustums.push_back(std::move(frustums[k]));
        cut_.origins.push_back(std::move(origins[k]));
      }
    }
  }

  CutFrame Take() { return std::move(cut_); }

 private:
  // By the angle to the camera's axis, so that the order of the cameras does not matter.
  void KeepColors(const CameraView& view, const Calibration& calibration) {
    const Transform camera_from_level = calibration.level_from_camera.inverse();
    for (const ViewPoint& point : view.Points()) {
      const auto cosine = static_cast<float>((camera_from_level * point.in_level).normalized().z());
      if (cosine <= squareness_[point.scan_index]) continue;
      squareness_[point.scan_index] = cosine;
      cut_.colors[point.scan_index] = point.rgb;
    }
  }

  const Frame& frame_;
  const CutOptions& options_;
  CutFrame cut_;
  std::vector<float> squareness_;
  std::atomic<std::size_t> frustum_points_ = 0;
};

}  // namespace

Box2d HullOfFrustums(std::span<const Detection> detections, const Box2d& image,
                     const CutOptions& options) {
  Eigen::AlignedBox2d hull;
  for (const Detection& detection : detections) {
    const Box2d clipped = Intersection(detection.box, image);
    if (clipped.IsEmpty() || !FindClass(options.classes, detection.class_name)) continue;
    const Box2d grown = Grown(clipped, options.margin);
    hull.extend(Eigen::Vector2d(grown.left, grown.top));
    hull.extend(Eigen::Vector2d(grown.right, grown.bottom));
  }
  if (hull.isEmpty()) return {};
  // With a pixel to spare for rounding.
  return Intersection(
      {hull.min().x() - 1, hull.min().y() - 1, hull.max().x() + 1, hull.max().y() + 1}, image);
}

Frustum CutFrustumAt(const CameraView& view, double margin, FrustumOrigin& origin,
                     std::vector<std::uint32_t>& places) {
  const Box2d& box = origin.sighting.box;
  places = view.Select(box);
  if (places.empty()) return {};
  for (const std::uint32_t place : places) {
    origin.scan_indices.push_back(view.Points()[place].scan_index);
  }
  view.SelectMargin(box, margin, places);
  Frustum frustum = view.Cut(box, places, origin.class_index);
  origin.angle = frustum.angle;
  origin.sides = frustum.sides;
  return frustum;
}

CutFrame CutFrustums(const Frame& frame, const FrameDetections& detections,
                     const CutOptions& options) {
  std::size_t count = 0;
  for (const std::vector<Detection>& of_view : detections) count += of_view.size();
  if (count > kMaxObjectsPerScene) {
    throw InputError(frame.id,
                     fmt::format("has more boxes than the limit of {}", kMaxObjectsPerScene));
  }
  FrameCutter cutter(frame, options);
  for (std::size_t k = 0; k < frame.views.size(); ++k) cutter.AddView(k, detections.at(k));
  return cutter.Take();
}

}  // namespace frustum
