#include "track/tracked_frame.hpp"

#include <algorithm>

#include "core/frames.hpp"
#include "geometry/overlap.hpp"
#include "scan/ground.hpp"
#include "track/gathering.hpp"

namespace frustum::tracking {
namespace {

bool IsKept(const Visit& visit) { return visit.track->standing >= Standing::kKept; }

bool IsAboveRoad(const BoxPoint& point, const LidarBox& box) {
  return point.place.z() > kUnjudgedRoadBand - box.size.z() / 2;
}

// How far outside the box a point is. It is negative inside.
double Outside(const BoxPoint& point, const LidarBox& box) {
  return (point.place.cast<double>().cwiseAbs() - box.size / 2).maxCoeff();
}

// A few points may be strays.
Eigen::AlignedBox3f ExtentOf(std::vector<BoxPoint> points) {
  constexpr std::size_t kLeastExtentPoints = 15;
  Eigen::AlignedBox3f extent;
  if (points.size() < kLeastExtentPoints) return extent;
  const std::ptrdiff_t strays = 1 + std::ssize(points) / 100;
  for (int axis = 0; axis < 3; ++axis) {
    const auto along = [axis](const BoxPoint& point) { return point.place[axis]; };
    std::ranges::nth_element(points, points.begin() + strays, std::less(), along);
    extent.min()[axis] = along(points[strays]);
    std::ranges::nth_element(points, points.begin() + strays, std::greater(), along);
    extent.max()[axis] = along(points[strays]);
  }
  return extent;
}

}  // namespace

TrackedFrame::TrackedFrame(const Frame& frame, const FrameObjects& found,
                           std::span<const Visit> visits, const RefinementOptions& options)
    : options_(options),
      scan_(frame.cloud),
      upright_(frame),
      grid_(frame.cloud.points, upright_),
      found_(found),
      visits_(visits) {}

std::vector<PointSupport> TrackedFrame::Support() const {
  std::vector<bool> is_tracked(found_.objects.size() + 1);
  for (const Visit& visit : visits_) is_tracked[visit.instance] = visit.instance != 0;
  std::vector<PointSupport> supports;
  for (const Visit& visit : visits_) {
    const LidarBox& box = visit.state->box;
    PointSupport& support = supports.emplace_back();
    std::vector<BoxPoint> own;
    for (const BoxPoint& point : grid_.Select(box, visit.instance == 0 ? 0 : options_.max_growth)) {
      const std::uint16_t owner = found_.point_instances[point.index];
      if (!IsAboveRoad(point, box) || (is_tracked[owner] && owner != visit.instance)) continue;
      if (Outside(point, box) <= 0) ++support.points;
      if (is_tracked[owner]) own.push_back(point);
    }
    support.extent = ExtentOf(std::move(own));
  }
  return supports;
}

std::optional<TrackView> TrackedFrame::ViewOf(const Visit& visit,
                                              const PointSupport& support) const {
  const TrackState& state = *visit.state;
  if ((visit.track->is_parked && !state.is_pooled) ||
      (state.is_guess && support.points < options_.min_support_points))
    return std::nullopt;
  const Eigen::Matrix3d into_box = state.box.axes.transpose();
  TrackView view{{.state = static_cast<std::uint32_t>(&state - visit.track->states.data()),
                  .is_pooled = state.is_pooled,
                  .lidar = (into_box * -state.box.center).head<2>().cast<float>(),
                  .velocity = (into_box * state.velocity).head<2>().cast<float>(),
                  .points_inside = support.points},
                 GatherPoints(grid_, state.box, scan_, found_.point_instances, visit.instance)};
  if (!support.extent.isEmpty()) {
    view.low = support.extent.min();
    view.high = support.extent.max();
  }
  if (visit.instance == 0) return view;
  const FrameObject& object = found_.objects[visit.instance - 1];
  view.is_observed = true;
  view.is_weak = object.status == ObjectStatus::kWeak;
  view.class_index = RefinerClass(object.class_name);
  view.score = static_cast<float>(std::clamp(object.score, 0.0, 1.0));
  view.observed = RelativeTo(state.box, upright_.FromLidar(object.box));
  return view;
}

FrameObject TrackedFrame::ObjectOf(const Visit& visit, std::span<const std::string> classes) const {
  FrameObject object = visit.instance == 0 ? FrameObject{.score = 0, .is_filled = true}
                                           : found_.objects[visit.instance - 1];
  if (!object.has_given_class) object.class_name = classes[visit.track->class_index];
  // A filled box has a score of 0 so far, and so ranks under its track's other boxes.
  object.score = (object.score + visit.track->score) / 2;
  object.box = upright_.ToLidar(visit.state->box);
  object.status = IsKept(visit) ? ObjectStatus::kKept : ObjectStatus::kWeak;
  object.confidence = visit.track->confidence;
  object.track = visit.track->id;
  object.found_by = visit.track->found_by;
  object.is_backed = visit.track->is_backed;
  object.velocity = upright_.Axes(0) * visit.state->velocity;
  return object;
}

FrameObjects TrackedFrame::Objects(std::span<const std::string> classes) const {
  const auto is_taken = [&](const LidarBox& box, std::span<const std::uint16_t> instances) {
    for (std::size_t k = 0; k < instances.size(); ++k) {
      if (instances[k] != 0 && IouBirdsEye(box, visits_[k].state->box) > options_.duplicate_iou)
        return true;
    }
    return false;
  };
  std::vector<std::uint16_t> instances;
  for (const Visit& visit : visits_) instances.push_back(IsKept(visit) ? visit.instance : 0);
  FrameObjects tracked{found_.objects};
  for (FrameObject& object : tracked.objects) {
    object.track.reset();
    object.confidence.reset();
    object.velocity.reset();
    if (object.status == ObjectStatus::kKept) object.status = ObjectStatus::kWeak;
  }
  for (std::size_t k = 0; k < visits_.size(); ++k) {
    if (visits_[k].instance != 0) {
      tracked.objects[visits_[k].instance - 1] = ObjectOf(visits_[k], classes);
    } else if (IsKept(visits_[k]) && tracked.objects.size() < kMaxObjectsPerScene &&
               !is_taken(visits_[k].state->box, instances)) {
      tracked.objects.push_back(ObjectOf(visits_[k], classes));
      instances[k] = static_cast<std::uint16_t>(tracked.objects.size());
    }
  }
  for (std::size_t k = 0; k < found_.objects.size(); ++k) {
    FrameObject& object = tracked.objects[k];
    if (object.track || found_.objects[k].status != ObjectStatus::kKept) continue;
    if (is_taken(upright_.FromLidar(object.box), instances))
      object.status = ObjectStatus::kDuplicate;
  }
  ClaimPoints(instances, tracked);
  return tracked;
}

// An object keeps those of its points that are near its box, and takes the others that are in it.
// A point that several claim goes to the box that it is deepest in, with a lead for its old owner.
void TrackedFrame::ClaimPoints(std::span<const std::uint16_t> instances,
                               FrameObjects& tracked) const {
  const std::size_t count = found_.point_instances.size();
  tracked.point_instances.resize(count);
  tracked.point_probabilities.resize(count);
  std::vector<float> depths(count);
  for (std::size_t k = 0; k < visits_.size(); ++k) {
    const std::uint16_t instance = instances[k];
    if (instance == 0) continue;
    const LidarBox& box = visits_[k].state->box;
    const auto probability =
        static_cast<float>(std::clamp(tracked.objects[instance - 1].score, 0.0, 1.0));
    const double reach = visits_[k].instance == 0 ? options_.filled_point_margin : 0;
    for (const BoxPoint& point : grid_.Select(box, options_.own_point_margin)) {
      const bool is_own = found_.point_instances[point.index] == instance;
      if (!is_own && !IsAboveRoad(point, box)) continue;
      const auto depth =
          static_cast<float>((is_own ? options_.own_point_margin : reach) - Outside(point, box));
      if (depth <= depths[point.index]) continue;
      depths[point.index] = depth;
      tracked.point_instances[point.index] = instance;
      tracked.point_probabilities[point.index] = probability;
    }
  }
}

}  // namespace frustum::tracking
