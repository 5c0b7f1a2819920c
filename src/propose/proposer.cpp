#include "propose/proposer.hpp"

#include <atomic>
#include <limits>

#include <fmt/format.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "core/classes.hpp"
#include "frustum/error.hpp"
#include "geometry/boxes.hpp"
#include "propose/bonnet.hpp"
#include "propose/coco_classes.hpp"

namespace frustum {
namespace {

static_assert(kMaxObjectsPerScene <= std::numeric_limits<std::uint16_t>::max());

std::string WhyEmpty(const CameraView& view, const Box2d& box) {
  if (box.IsEmpty()) return "the box has no area";
  return view.Clip(box).IsEmpty() ? "the box is outside the image" : "the box holds no points";
}

// The part of `image` that holds the pixels of all the frustums of these detections.
Box2d HullOfFrustums(std::span<const Detection> detections, const Box2d& image,
                     const ProposerOptions& options) {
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

class FrameCutter {
 public:
  FrameCutter(const Frame& frame, const ProposerOptions& options)
      : frame_(frame), options_(options) {
    // An object that is followed past its box takes colours from anywhere.
    if (!options.uses_color || frame.protocol != Protocol::kWhole) return;
    cut_.colors.resize(frame.cloud.points.size());
    squareness_.resize(frame.cloud.points.size());
  }

  void AddView(std::size_t index, std::span<const Detection> given) {
    if (given.empty() && cut_.colors.empty()) return;
    const View& stored = frame_.views[index];
    const Straightening straightening(stored);
    const View turned = straightening.IsNone() ? View() : straightening.Upright(stored);
    const View& seen = straightening.IsNone() ? stored : turned;
    const std::vector<Detection> detections =
        UprightDetections(stored, given, options_.classes, options_.keeps_all_names);
    const bool keeps_colors = !cut_.colors.empty() && !seen.image.IsEmpty();
    const Box2d bounds = CameraView::BoundsOf(seen);
    const CameraView view(frame_.cloud, seen, options_.near_clip,
                          keeps_colors ? bounds : HullOfFrustums(detections, bounds, options_));
    if (keeps_colors) KeepColors(view, seen.calibration);
    std::vector<Frustum> frustums(detections.size());
    std::vector<FrustumOrigin> origins(detections.size());
    const auto cut_one = [&](std::size_t k) {
      const Detection& upright = detections[k];
      const std::optional<int> class_index = options_.WantedClass(upright.class_name);
      if (!class_index) return;
      const Detection shown = AsStored(straightening, given[k], upright);
      origins[k] = {
          *class_index, shown.score, {index, k, shown.box, shown.track}, seen.calibration};

      std::vector<std::uint32_t> places;
      frustums[k] = CutFrustumAt(view, upright.box, options_.margin, origins[k], places);
      const CutSides is_off = straightening.SidesOffImage(upright.box);
      for (int side = 0; side < 4; ++side) {
        if (is_off.at(side))
          origins[k].sides.planes.at(side) = frustums[k].sides.planes.at(side) = {};
      }
      // A slanted image may end above the bottom of the upright one.
      NoteBonnet(frustums[k], upright,
                 is_off[3] ? Box2d{0, 0, bounds.right, upright.box.bottom} : bounds, origins[k]);
      RequireFrustumPoints(frame_, frustum_points_ += places.size());
    };
    tbb::this_task_arena::isolate(
        [&] { tbb::parallel_for(std::size_t{0}, detections.size(), cut_one); });

    for (std::size_t k = 0; k < detections.size(); ++k) {
      const Detection& detection = detections[k];
      if (detection.class_name.empty() || SameClass(detection.class_name, kDontCare)) continue;
      if (!options_.WantedClass(detection.class_name)) {
        cut_.other_classes.push_back(given[k].class_name);
      } else if (frustums[k].points.empty()) {
        cut_.empty_boxes.push_back({frame_.id, given[k], WhyEmpty(view, detection.box),
                                    frame_.views.size() > 1 ? seen.camera : ""});
      } else {
        cut_.frustums.push_back(std::move(frustums[k]));
        cut_.origins.push_back(std::move(origins[k]));
      }
    }
  }

  Proposals Take() { return std::move(cut_); }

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
  const ProposerOptions& options_;
  Proposals cut_;
  std::vector<float> squareness_;
  std::atomic<std::size_t> frustum_points_ = 0;
};

}  // namespace

std::optional<int> ProposerOptions::WantedClass(std::string_view name) const {
  return chosen.empty() || FindClass(chosen, name) ? FindClass(classes, name) : std::nullopt;
}

void RequireFrustumPoints(const Frame& frame, std::size_t points) {
  if (points <= kMaxFrustumPointsPerScene) return;
  throw InputError(frame.id, fmt::format("its boxes together hold more points than the limit of {}",
                                         kMaxFrustumPointsPerScene));
}

std::vector<Detection> UprightDetections(const View& view, std::span<const Detection> detections,
                                         std::span<const std::string> classes,
                                         bool keeps_all_names) {
  const Straightening straightening(view);
  std::vector<Detection> upright(detections.begin(), detections.end());
  for (Detection& detection : upright) detection.box = straightening.Upright(detection);
  return FromCocoClasses(std::move(upright), classes, keeps_all_names);
}

Detection AsStored(const Straightening& straightening, Detection given, const Detection& upright) {
  // A rider's box has grown by the mount's.
  if (upright.box != straightening.Upright(given)) straightening.Store(upright.box, given);
  given.class_name = upright.class_name;
  return given;
}

Frustum CutFrustumAt(const CameraView& view, const Box2d& box, double margin, FrustumOrigin& origin,
                     std::vector<std::uint32_t>& places) {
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

Proposals Proposer::Propose(const Frame& frame, const FrameDetections& detections) const {
  std::size_t count = 0;
  for (const std::vector<Detection>& of_view : detections) count += of_view.size();
  if (count > kMaxObjectsPerScene) {
    throw InputError(frame.id,
                     fmt::format("has more boxes than the limit of {}", kMaxObjectsPerScene));
  }
  FrameCutter cutter(frame, options_);
  for (std::size_t k = 0; k < frame.views.size(); ++k) cutter.AddView(k, detections.at(k));
  return cutter.Take();
}

}  // namespace frustum
