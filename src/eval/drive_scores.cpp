#include "eval/drive_scores.hpp"

#include <algorithm>

#include "core/classes.hpp"
#include "core/image_bounds.hpp"
#include "frustum/projector.hpp"
#include "geometry/boxes.hpp"
#include "geometry/overlap.hpp"
#include "scan/point_grid.hpp"

namespace frustum {
namespace {

constexpr std::size_t kLeastPoints = 10;
// A label's lowest points cannot be told from the road's, so they count nowhere. In metres.
constexpr double kGroundBand = 0.15;
// In metres. The grid works in floats, so its points near a face are tested again.
constexpr double kFloatSlack = 0.01;

enum class ObjectKind : std::uint8_t { kOther, kCar, kHeavy, kTwoWheeler, kPerson, kCone };

ObjectKind KindOf(const std::string& class_name) {
  using enum ObjectKind;
  constexpr auto kKinds =
      std::to_array<std::pair<std::string_view, ObjectKind>>({{"Car", kCar},
                                                              {"Van", kCar},
                                                              {"Truck", kHeavy},
                                                              {"Bus", kHeavy},
                                                              {"Cyclist", kTwoWheeler},
                                                              {"Motorcycle", kTwoWheeler},
                                                              {"Bicycle", kTwoWheeler},
                                                              {"Pedestrian", kPerson},
                                                              {"Cone", kCone}});
  for (const auto& [name, kind] : kKinds) {
    if (SameClass(name, class_name)) return kind;
  }
  return kOther;
}

class ObjectMatcher {
 public:
  ObjectMatcher(const Frame& frame, std::span<const FrameObject> labels, const FrameObjects& found,
                const MatchOptions& options)
      : frame_(frame),
        labels_(labels),
        found_(found),
        options_(options),
        upright_(frame),
        sizes_(found.objects.size() + 1),
        is_excused_(frame.cloud.points.size()),
        is_matched_(sizes_.size()) {
    for (const View& view : frame.views) projectors_.emplace_back(view.calibration);
    FindMasks();
  }

  std::vector<ObjectMatch> Match() {
    std::vector<ObjectMatch> matches;
    for (std::size_t k = 0; k < labels_.size(); ++k) {
      if (Counts(k)) {
        matches.push_back(MatchLabel(k));
      } else {
        for (const std::uint32_t point : masks_[k]) is_excused_[point] = true;
      }
    }
    AddFalseObjects(matches);
    return matches;
  }

 private:
  void FindMasks() {
    const std::vector<Eigen::Vector3f>& points = frame_.cloud.points;
    std::vector<bool> is_ground(points.size());
    const tracking::PointGrid grid(points, Upright());
    for (const FrameObject& label : labels_) {
      const LidarBox& box = label.box;
      const BoxInterior interior(box);
      std::vector<std::uint32_t>& mask = masks_.emplace_back();
      for (const tracking::BoxPoint& near : grid.Select(box, kFloatSlack)) {
        const Eigen::Vector3d point = points[near.index].cast<double>();
        if (!interior.Contains(point)) continue;
        mask.push_back(near.index);
        if (box.axes.col(2).dot(point - box.center) < kGroundBand - box.size.z() / 2)
          is_ground[near.index] = true;
      }
    }
    for (auto& mask : masks_)
      std::erase_if(mask, [&](std::uint32_t point) { return is_ground[point]; });
    for (std::size_t point = 0; point < points.size(); ++point) {
      if (!is_ground[point]) ++sizes_[found_.point_instances[point]];
    }
  }

  bool IsWanted(const std::string& class_name) const {
    return options_.classes.empty() || FindClass(options_.classes, class_name);
  }

  bool Counts(std::size_t label) const {
    const LidarBox& box = labels_[label].box;
    return IsWanted(labels_[label].class_name) && masks_[label].size() >= kLeastPoints &&
           upright_.RangeOf(box) <= kRangeBands.back() && (!options_.is_in_view || IsFaced(box));
  }

  bool IsFaced(const LidarBox& box) const {
    for (std::size_t k = 0; k < frame_.views.size(); ++k) {
      const Eigen::Vector3d center = frame_.views[k].calibration.camera_from_lidar * box.center;
      const std::optional<Eigen::Vector2d> pixel = projectors_[k].Pixel(center);
      if (center.z() > options_.near_clip && pixel &&
          ImageBounds(frame_.views[k]).Contains(pixel->x(), pixel->y())) {
        return true;
      }
    }
    return false;
  }

  ObjectMatch MatchLabel(std::size_t label) {
    const LidarBox& truth = labels_[label].box;
    ObjectMatch match{frame_.id, label + 1, 0, labels_[label].class_name, upright_.RangeOf(truth),
                      truth.size};
    match.label_track = labels_[label].track;
    std::map<std::size_t, std::size_t> shared;
    for (const std::uint32_t point : masks_[label]) ++shared[found_.point_instances[point]];
    for (const auto [instance, both] : shared) {
      const std::size_t either = sizes_[instance] + masks_[label].size() - both;
      if (instance == 0) continue;
      match.overlaps.emplace_back(instance,
                                  static_cast<double>(both) / static_cast<double>(either));
      if (2 * both <= either) continue;  // At most one instance can have more than half.
      const LidarBox& box = found_.objects[instance - 1].box;
      match.instance = instance;
      match.track = found_.objects[instance - 1].track;
      match.mask_iou = match.overlaps.back().second;
      match.box_iou = Iou3d(upright_.FromLidar(truth), upright_.FromLidar(box));
      match.is_backwards = truth.axes.col(0).dot(box.axes.col(0)) < 0;
      match.is_right = NeedsNoCorrection(match, found_.objects[instance - 1].class_name);
      is_matched_[instance] = true;
    }
    return match;
  }

  // One that lies mostly on labels that do not count is neither right nor wrong.
  void AddFalseObjects(std::vector<ObjectMatch>& matches) const {
    std::vector<std::size_t> excused(sizes_.size());
    for (std::size_t point = 0; point < is_excused_.size(); ++point) {
      if (is_excused_[point]) ++excused[found_.point_instances[point]];
    }
    for (std::size_t k = 1; k < sizes_.size(); ++k) {
      const FrameObject& object = found_.objects[k - 1];
      const double range = upright_.RangeOf(object.box);
      if (!is_matched_[k] && sizes_[k] >= kLeastPoints && 2 * excused[k] < sizes_[k] &&
          range <= kRangeBands.back() && IsWanted(object.class_name) &&
          (!options_.are_labels_in_view || IsFaced(object.box))) {
        matches.push_back({frame_.id, 0, k, object.class_name, range, object.box.size});
        matches.back().track = object.track;
      }
    }
  }

  const Frame& frame_;
  std::span<const FrameObject> labels_;
  const FrameObjects& found_;
  const MatchOptions& options_;
  Upright upright_;
  std::vector<Projector> projectors_;
  std::vector<std::vector<std::uint32_t>> masks_;  // For each label.
  std::vector<std::size_t> sizes_;                 // For each instance, and the background first.
  std::vector<bool> is_excused_;                   // For each point.
  std::vector<bool> is_matched_;                   // For each instance.
};

}  // namespace

bool NeedsNoCorrection(const ObjectMatch& match, const std::string& found_class) {
  using enum ObjectKind;
  constexpr double kLongestPickUp = 6.5;  // Data sets disagree on whether one is a car or a truck.
  const auto is_vehicle = [](ObjectKind kind) { return kind == kCar || kind == kHeavy; };
  const ObjectKind kind = KindOf(match.class_name);
  const ObjectKind found = KindOf(found_class);
  const bool is_of_kind =
      kind == kOther || kind == found ||
      (is_vehicle(kind) && is_vehicle(found) && match.size.x() < kLongestPickUp);
  const bool has_front = is_vehicle(kind) || kind == kTwoWheeler;
  return is_of_kind && !(has_front && match.is_backwards) &&
         match.box_iou >= (is_vehicle(kind) ? 0.7 : 0.5);
}

std::vector<ObjectMatch> MatchObjects(const Frame& frame, std::span<const FrameObject> labels,
                                      const FrameObjects& found, const MatchOptions& options) {
  return ObjectMatcher(frame, labels, found, options).Match();
}

void PanopticScores::Add(const ObjectMatch& match) {
  ++(match.label == 0 ? false_objects : objects);
  if (match.label == 0 || match.instance == 0) return;
  ++found;
  if (match.is_backwards) ++backwards;
  if (match.is_right) ++right;
  mask_iou_sum += match.mask_iou;
  box_iou_sum += match.box_iou;
}

void RangedScores::Add(const ObjectMatch& match) {
  whole.Add(match);
  bands.at(std::ranges::lower_bound(kRangeBands, match.range) - kRangeBands.begin()).Add(match);
}

void DriveScores::AddFrame(std::span<const ObjectMatch> matches) {
  ++scenes;
  for (const ObjectMatch& match : matches) {
    all.Add(match);
    const auto known = std::ranges::find_if(
        classes, [&](const auto& entry) { return SameClass(entry.first, match.class_name); });
    (known == classes.end() ? classes[match.class_name] : known->second).Add(match);
  }
}

}  // namespace frustum
