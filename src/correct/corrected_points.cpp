#include "correct/corrected_points.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "correct/box_changes.hpp"
#include "correct/returned_labels.hpp"
#include "correct/track_edits.hpp"
#include "scan/ground.hpp"
#include "scan/point_grid.hpp"

namespace frustum {
namespace {

// For each instance of `before`, the one that it has become, or 0.
std::vector<std::uint16_t> FindHeirs(std::span<const FrameObject> before,
                                     std::span<const FrameObject> objects, double drift) {
  std::vector<std::uint16_t> heirs(before.size() + 1);
  for (std::size_t k = 0; k < objects.size(); ++k) {
    const LidarBox& box = objects[k].box;
    for (std::size_t old = 0; old < before.size() && objects[k].status == ObjectStatus::kKept;
         ++old) {
      const LidarBox& was = before[old].box;
      if (heirs[old + 1] != 0 || before[old].status != ObjectStatus::kKept ||
          (was.center - box.center).norm() > drift ||
          std::min(CornerGap(was, box), CornerGap(Flipped(was), box)) > drift) {
        continue;
      }
      heirs[old + 1] = static_cast<std::uint16_t>(k + 1);
      break;
    }
  }
  return heirs;
}

// A point in several boxes goes to the one that it is deepest in. An heir gains only points whose
// object has gone, as when a person deletes the second track of one car.
void ClaimPointsInBoxes(const Frame& frame, const FrameObjects& before,
                        std::span<const std::uint16_t> heirs, FrameObjects& found) {
  const tracking::PointGrid grid(frame.cloud.points, Upright());
  std::vector<float> depths(frame.cloud.points.size(), -1);
  for (std::size_t k = 0; k < found.objects.size(); ++k) {
    if (found.objects[k].status != ObjectStatus::kKept) continue;
    const LidarBox& box = found.objects[k].box;
    const auto instance = static_cast<std::uint16_t>(k + 1);
    const bool is_heir = std::ranges::count(heirs, instance) > 0;
    for (const auto& [index, place] : grid.Select(box, 0)) {
      const Eigen::Vector3f& point = frame.cloud.points[index];
      const std::uint16_t owner = before.point_instances[index];
      const bool is_own = heirs[owner] == instance;
      const bool is_road = frame.protocol == Protocol::kWhole && HeightIn(box, point) < kRoadBand;
      if (!is_own && (is_road || point.isZero(0) || (is_heir && (owner == 0 || heirs[owner] != 0))))
        continue;
      const float depth = is_own ? std::numeric_limits<float>::max()
                                 : (box.size.cast<float>() / 2 - place.cwiseAbs()).minCoeff();
      if (depth <= depths[index]) continue;
      depths[index] = depth;
      found.point_instances[index] = instance;
    }
  }
}

// The box that tracking filled in on the points of an object that a person has moved away. It is
// null if there is none.
FrameObject* FindStandIn(std::size_t instance, const FrameObjects& untracked,
                         const FrameObjects& tracked, std::span<FrameObject> objects) {
  std::map<std::uint16_t, std::size_t> takers;
  std::size_t points = 0;
  for (std::size_t i = 0; i < untracked.point_instances.size(); ++i) {
    if (untracked.point_instances[i] != instance) continue;
    ++points;
    ++takers[tracked.point_instances[i]];
  }
  for (const auto& [taker, taken] : takers) {
    if (taker != 0 && 2 * taken > points && objects[taker - 1].is_filled)
      return &objects[taker - 1];
  }
  return nullptr;
}

}  // namespace

FrameObjects WithPoints(const Frame& frame, const FrameObjects& before,
                        std::vector<FrameObject> objects, double drift) {
  const std::vector<std::uint16_t> heirs = FindHeirs(before.objects, objects, drift);
  FrameObjects found{std::move(objects), before.point_instances};
  for (std::uint16_t& instance : found.point_instances) instance = heirs[instance];
  const auto kept = [](const FrameObjects& all) {
    return std::ranges::count(all.objects, ObjectStatus::kKept, &FrameObject::status);
  };
  if (std::max(kept(before), kept(found)) > std::ssize(heirs) - std::ranges::count(heirs, 0))
    ClaimPointsInBoxes(frame, before, heirs, found);
  for (const std::uint16_t instance : found.point_instances) {
    found.point_probabilities.push_back(
        instance == 0
            ? 0
            : static_cast<float>(std::clamp(found.objects[instance - 1].score, 0.0, 1.0)));
  }
  return found;
}

std::vector<FrameObject> DropEmptyGuesses(const Frame& frame, FrameObjects found,
                                          const std::set<int>& guessed) {
  constexpr int kLeastGuessPoints = 3;
  std::vector<int> points(found.objects.size() + 1);
  for (std::size_t i = 0; i < found.point_instances.size(); ++i) {
    const std::uint16_t instance = found.point_instances[i];
    if (instance != 0 &&
        HeightIn(found.objects[instance - 1].box, frame.cloud.points[i]) > kUnjudgedRoadBand)
      ++points[instance];
  }
  std::vector<FrameObject> objects;
  for (std::size_t k = 0; k < found.objects.size(); ++k) {
    FrameObject& object = found.objects[k];
    if (!guessed.contains(object.track.value_or(-1)) || points[k + 1] >= kLeastGuessPoints)
      objects.push_back(std::move(object));
  }
  return objects;
}

void KeepCheckedBoxes(const Frame& frame, const FrameObjects& untracked, FrameObjects& tracked) {
  const auto is_checked = [](const FrameObject& object) {
    return object.status == ObjectStatus::kKept && object.confidence == 1;
  };
  if (std::ranges::none_of(untracked.objects, is_checked)) return;
  std::vector<FrameObject> objects = tracked.objects;
  for (std::size_t k = 0; k < untracked.objects.size(); ++k) {
    if (!is_checked(untracked.objects[k])) continue;
    FrameObject& object = objects[k];
    if (FrameObject* stand_in = FindStandIn(k + 1, untracked, tracked, objects)) {
      object.track = std::exchange(stand_in->track, std::nullopt);
      object.velocity = std::exchange(stand_in->velocity, std::nullopt);
      stand_in->status = ObjectStatus::kDuplicate;
      stand_in->is_filled = false;
    }
    object.class_name = untracked.objects[k].class_name;
    object.box = untracked.objects[k].box;
    MarkChecked(object);
  }
  tracked = WithPoints(frame, tracked, std::move(objects), kFileDrift);
}

}  // namespace frustum
