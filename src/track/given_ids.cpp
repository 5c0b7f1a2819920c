#include "track/given_ids.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "track/association.hpp"

namespace frustum::tracking {
namespace {

// An id with its camera, which is kAllCameras for a `given_id`.
using CameraId = std::pair<int, int>;
constexpr int kAllCameras = -1;

// Boxes that are this many metres apart in one frame are of different objects.
constexpr double kLeastDistanceApart = 1.5;
// How far a box may lie off the line between its neighbours in time: by the boxes' noise, in
// metres, and by an acceleration, in metres per second squared.
constexpr double kMostKinkByNoise = 0.6;
constexpr double kMostAcceleration = 10;
// Past these shares of its links, none of a camera's ids is trusted.
constexpr double kMostJumps = 0.05;
constexpr double kMostBreaks = 0.5;

// A link joins two boxes that follow each other: by their id, or by their places alone.
struct IdEvidence {
  double id_links = 0;
  double jumps = 0;  // The links by id that lead to another object.
  double place_links = 0;
  double breaks = 0;  // The links by place whose ids differ.

  bool AreMeaningless() const {
    return jumps > std::max(kMostJumps * id_links, 2.0) ||
           breaks > std::max(kMostBreaks * place_links, 2.0);
  }
};

std::vector<CameraId> IdsOf(const Observation& one) {
  std::vector<CameraId> ids = one.camera_ids;
  if (one.given_id && !one.has_own_track) ids.emplace_back(kAllCameras, *one.given_id);
  return one.is_weak ? std::vector<CameraId>() : ids;
}

void DropRepeatedIds(std::span<ObservedFrame> frames, Reporter& reporter) {
  std::size_t given = 0;
  std::size_t repeated = 0;
  for (ObservedFrame& frame : frames) {
    std::map<int, Observation*> holders;
    for (Observation& one : frame.observations) {
      if (!one.given_id || one.is_weak) continue;
      ++given;
      Observation*& holder = holders[*one.given_id];
      Observation* loser =
          holder == nullptr || one.score > holder->score ? std::exchange(holder, &one) : &one;
      if (loser == nullptr) continue;
      loser->given_id.reset();
      ++repeated;
    }
  }
  if (3 * repeated <= given) return;
  reporter.Warn("the input's track ids are not used, since many boxes of one frame share an id");
  for (ObservedFrame& frame : frames) {
    for (Observation& one : frame.observations) one.given_id.reset();
  }
}

// Compares the ids of one clip's frames with the tracks that their boxes make without them.
class IdTrial {
 public:
  IdTrial(std::span<const ObservedFrame> frames, const TrackerOptions& options)
      : frames_(frames), clip_(options) {
    for (ObservedFrame frame : frames) {
      for (Observation& one : frame.observations) {
        one.given_id.reset();
        one.camera_ids.clear();
      }
      owners_.emplace_back(frame.observations.size());
      clip_.Append(std::move(frame));
    }
    tracklets_ = Associate(clip_);
    for (std::size_t k = 0; k < tracklets_.size(); ++k) {
      for (const Slot slot : tracklets_[k]) owners_[slot.frame][slot.index] = k;
    }
  }

  // Adds to the evidence on each camera, and to the ids that jump.
  void Run(std::map<int, IdEvidence>& evidence, std::set<CameraId>& jumping) const {
    std::map<CameraId, Tracklet> by_id;
    for (std::size_t frame = 0; frame < frames_.size(); ++frame) {
      for (std::size_t index = 0; index < owners_[frame].size(); ++index) {
        for (const CameraId& id : IdsAt({frame, index})) by_id[id].push_back({frame, index});
      }
    }
    for (const auto& [id, slots] : by_id) {
      for (std::size_t k = 1; k < slots.size(); ++k) {
        ++evidence[id.first].id_links;
        if (!IsJump(slots, k)) continue;
        ++evidence[id.first].jumps;
        jumping.insert(id);
      }
    }
    for (const Tracklet& tracklet : tracklets_) CountBreaks(tracklet, evidence);
  }

 private:
  std::vector<CameraId> IdsAt(Slot slot) const {
    return IdsOf(frames_[slot.frame].observations[slot.index]);
  }
  Eigen::Vector2d PlaceOf(Slot slot) const { return clip_.InWorld(slot).center.head<2>(); }

  // Whether the object of `slot` is somewhere else in the frame of `other`.
  bool IsElsewhere(Slot slot, Slot other) const {
    const std::optional<std::size_t> owner = owners_[slot.frame][slot.index];
    if (!owner) return false;
    const Tracklet& own = tracklets_[*owner];
    const auto then = std::ranges::lower_bound(own, other.frame, {}, &Slot::frame);
    return then != own.end() && then->frame == other.frame &&
           (PlaceOf(*then) - PlaceOf(other)).norm() > kLeastDistanceApart;
  }

  bool HasKink(Slot before, Slot slot, Slot after) const {
    const double first = clip_.Seconds(slot.frame) - clip_.Seconds(before.frame);
    const double second = clip_.Seconds(after.frame) - clip_.Seconds(slot.frame);
    const Eigen::Vector2d between =
        (second * PlaceOf(before) + first * PlaceOf(after)) / (first + second);
    return (PlaceOf(slot) - between).norm() >
           kMostKinkByNoise + kMostAcceleration * first * second / 2;
  }

  // Places alone may also join the wrong boxes, so an id whose own path is smooth is believed.
  bool IsJump(const Tracklet& slots, std::size_t k) const {
    if (!IsElsewhere(slots[k - 1], slots[k]) && !IsElsewhere(slots[k], slots[k - 1])) return false;
    return slots.size() == 2 || (k > 1 && HasKink(slots[k - 2], slots[k - 1], slots[k])) ||
           (k + 1 < slots.size() && HasKink(slots[k - 1], slots[k], slots[k + 1]));
  }

  void CountBreaks(const Tracklet& tracklet, std::map<int, IdEvidence>& evidence) const {
    std::map<int, int> latest;  // By camera.
    for (const Slot slot : tracklet) {
      for (const auto& [camera, id] : IdsAt(slot)) {
        const auto [known, is_first] = latest.emplace(camera, id);
        if (is_first) continue;
        ++evidence[camera].place_links;
        if (std::exchange(known->second, id) != id) ++evidence[camera].breaks;
      }
    }
  }

  std::span<const ObservedFrame> frames_;
  Clip clip_;
  std::vector<Tracklet> tracklets_;
  std::vector<Owners> owners_;
};

bool HasIds(const ObservedFrame& frame) {
  return std::ranges::any_of(frame.observations,
                             [](const Observation& one) { return !IdsOf(one).empty(); });
}

}  // namespace

void SettleGivenIds(std::span<ObservedFrame> frames, const TrackerOptions& options,
                    Reporter& reporter) {
  DropRepeatedIds(frames, reporter);
  if (std::ranges::none_of(frames, HasIds)) return;
  std::map<int, IdEvidence> evidence;
  std::set<CameraId> jumping;
  for (const std::span<const ObservedFrame> clip : SplitIntoClips(frames, options))
    IdTrial(clip, options).Run(evidence, jumping);
  // Where a true label's id seems to jump, it is the 3D box that is wrong.
  if (options.are_ids_shared) jumping.clear();
  std::set<CameraId> dropped;
  const auto drops = [&](const CameraId& id) {
    const bool is_wrong = jumping.contains(id) || evidence[id.first].AreMeaningless();
    if (is_wrong) dropped.insert(id);
    return is_wrong;
  };
  for (ObservedFrame& frame : frames) {
    for (Observation& one : frame.observations) {
      std::erase_if(one.camera_ids, drops);
      if (one.given_id && !one.has_own_track && drops({kAllCameras, *one.given_id}))
        one.given_id.reset();
    }
  }
  if (dropped.empty()) return;
  reporter.Note(fmt::format(
      "{} of the input's track ids are ignored, since they contradict where the objects are",
      dropped.size()));
}

}  // namespace frustum::tracking
