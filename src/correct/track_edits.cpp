#include "correct/track_edits.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include "correct/box_changes.hpp"
#include "frustum/error.hpp"
#include "geometry/overlap.hpp"
#include "io/text.hpp"

namespace frustum {
namespace {

struct AnchoredBox {
  ObjectPlace place;
  Eigen::Vector3d anchor;  // See ResizeAnchor(). The parts of a joined track each keep their own.
};

struct EditedTrack {
  std::string sequence;
  int id = 0;
  std::string class_name;
  Eigen::Vector3d size;
  std::vector<AnchoredBox> boxes{};  // In the order of time. A deleted track has none.
  EditedTrack* joined_to = nullptr;
};

class TrackEditor {
 public:
  TrackEditor(std::span<ResultFrame> frames, Reporter& reporter)
      : frames_(frames), reporter_(reporter) {
    for (const ResultTrack& track : ListTracks(frames)) {
      EditedTrack edited{track.sequence, track.id, track.class_name, track.size};
      const Eigen::Vector3d anchor = ResizeAnchor(track, frames);
      for (const ObjectPlace& place : track.places) edited.boxes.push_back({place, anchor});
      tracks_.emplace(track.id, std::move(edited));
    }
  }

  void Apply(const TrackEdit& edit) {
    EditedTrack& track = Find(edit.track, edit.sequence);
    if (edit.join) Join(track, Find(*edit.join, track.sequence));
    track.size = edit.size.value_or(track.size);
    track.class_name = edit.class_name.value_or(track.class_name);
    for (AnchoredBox& one : track.boxes) {
      FrameObject& object = At(one);
      if (edit.size || edit.join) object.box = Resized(object.box, track.size, one.anchor);
      if (edit.move) object.box.center += object.box.axes * *edit.move;
      if (edit.flips) Flip(one);
      if (edit.class_name || edit.join) object.class_name = track.class_name;
      object.track = track.id;
      MarkChecked(object);
      if (edit.deletes) Drop(one);
    }
    if (edit.deletes) track.boxes.clear();
  }

  // Until then, every object stays in its place.
  void Finish() {
    for (const auto& [frame, object] : dropped_ | std::views::reverse)
      frames_[frame].objects.erase(frames_[frame].objects.begin() + object);
  }

 private:
  FrameObject& At(const AnchoredBox& one) const {
    return frames_[one.place.frame].objects[one.place.object];
  }
  const ResultFrame& FrameAt(const AnchoredBox& one) const { return frames_[one.place.frame]; }
  LidarBox InWorld(const AnchoredBox& one) const { return Moved(FrameAt(one).Pose(), At(one).box); }
  static std::size_t FrameNumber(const AnchoredBox& one) { return one.place.frame; }

  void Drop(const AnchoredBox& one) { dropped_.emplace(one.place.frame, one.place.object); }

  void Flip(AnchoredBox& one) const {
    At(one).box = Flipped(At(one).box);
    one.anchor.head<2>() *= -1;
  }

  EditedTrack& Find(int id, const std::optional<std::string>& sequence) {
    EditedTrack* found = nullptr;
    for (auto [at, end] = tracks_.equal_range(id); at != end; ++at) {
      if (sequence && at->second.sequence != *sequence) continue;
      if (found != nullptr) {
        throw Error(fmt::format("the sequences {} and {} both have a track {}: name its sequence",
                                Quoted(found->sequence), Quoted(at->second.sequence), id));
      }
      found = &at->second;
    }
    if (found == nullptr) {
      const std::string name = sequence.value_or("");
      throw Error(fmt::format("the results have no track {}{}", id,
                              name.empty() ? "" : " in the sequence " + Quoted(name)));
    }
    while (found->joined_to != nullptr) found = found->joined_to;
    if (found->boxes.empty()) throw Error(fmt::format("an earlier edit deletes the track {}", id));
    return *found;
  }

  // Those of two tracks that are nearest in time.
  std::pair<AnchoredBox, AnchoredBox> NearestBoxes(const EditedTrack& a,
                                                   const EditedTrack& b) const {
    const auto apart = [&](const AnchoredBox& one, const AnchoredBox& other) {
      return std::abs(FrameAt(one).moment.seconds - FrameAt(other).moment.seconds);
    };
    std::pair nearest{a.boxes[0], b.boxes[0]};
    for (const AnchoredBox& one : a.boxes) {
      const auto next = std::ranges::lower_bound(b.boxes, FrameNumber(one), {}, FrameNumber);
      for (const auto other :
           {next == b.boxes.begin() ? next : next - 1, next == b.boxes.end() ? next - 1 : next}) {
        if (apart(one, *other) < apart(nearest.first, nearest.second)) nearest = {one, *other};
      }
    }
    return nearest;
  }

  // Where both have a box, that of `track` stays.
  void Join(EditedTrack& track, EditedTrack& part) {
    if (&track == &part) throw Error("it joins a track to itself");
    const auto [ours, theirs] = NearestBoxes(track, part);
    const bool is_backwards = InWorld(ours).axes.col(0).dot(InWorld(theirs).axes.col(0)) < 0;
    if (FrameNumber(ours) == FrameNumber(theirs) &&
        IouBirdsEye(At(ours).box, At(theirs).box) <= 0) {
      reporter_.Warn(
          fmt::format("the tracks {0} and {1} are in different places in the scene {2}: wherever "
                      "both have a box, only that of {0} stays",
                      track.id, part.id, Quoted(FrameAt(ours).id)));
    }
    const std::size_t own = track.boxes.size();
    for (AnchoredBox& one : part.boxes) {
      if (std::ranges::binary_search(std::span(track.boxes).first(own), FrameNumber(one), {},
                                     FrameNumber)) {
        Drop(one);
        continue;
      }
      if (is_backwards) Flip(one);
      track.boxes.push_back(one);
    }
    FrameNumber(ours) < FrameNumber(theirs) ? FillGap(ours, theirs, track)
                                            : FillGap(theirs, ours, track);
    std::ranges::sort(track.boxes, {}, FrameNumber);
    part.joined_to = &track;
  }

  // Only where the object cannot have strayed far from a straight line.
  void FillGap(const AnchoredBox& before, const AnchoredBox& after, EditedTrack& track) {
    constexpr double kLongestMovingGap = 1.5;  // In seconds.
    constexpr double kLongestParkedGap = 20;
    constexpr double kMostParkedShift = 1;  // In metres.
    constexpr double kMostSpeed = 60;
    const Moment& start = FrameAt(before).moment;
    const double seconds = FrameAt(after).moment.seconds - start.seconds;
    const LidarBox from = Resized(InWorld(before), track.size, before.anchor);
    const LidarBox to = Resized(InWorld(after), track.size, after.anchor);
    const double shift = (to.center - from.center).norm();
    const bool is_parked = start.world_from_lidar && shift < kMostParkedShift;
    if (seconds > (is_parked ? kLongestParkedGap : kLongestMovingGap) ||
        shift >= kMostSpeed * seconds) {
      return;
    }
    for (std::size_t k = FrameNumber(before) + 1; k < FrameNumber(after); ++k) {
      ResultFrame& frame = frames_[k];
      if (frame.objects.size() == kMaxObjectsPerScene) continue;
      const double share = (frame.moment.seconds - start.seconds) / seconds;
      const Transform lidar_from_world = frame.Pose().inverse();
      const LidarBox box{from.center + share * (to.center - from.center), track.size,
                         Eigen::Quaterniond(from.axes)
                             .slerp(share, Eigen::Quaterniond(to.axes))
                             .normalized()
                             .toRotationMatrix()};
      track.boxes.push_back(
          {{k, frame.objects.size()}, before.anchor + share * (after.anchor - before.anchor)});
      frame.objects.push_back(
          {.box = Moved(lidar_from_world, box),
           .velocity = lidar_from_world.linear() * (to.center - from.center) / seconds,
           .is_filled = true,
           .found_by = At(before).found_by});
    }
  }

  std::span<ResultFrame> frames_;
  Reporter& reporter_;
  std::multimap<int, EditedTrack> tracks_;
  std::set<std::pair<std::size_t, std::size_t>> dropped_;  // Frames, and places within them.
};

}  // namespace

void MarkChecked(FrameObject& object) {
  object.status = ObjectStatus::kKept;
  object.score = 1;
  object.confidence = 1;
}

void ApplyTrackEdits(const TrackEdits& edits, std::span<ResultFrame> frames, Reporter& reporter) {
  if (const std::string stamp = StampOfTracks(frames); edits.stamp.value_or(stamp) != stamp) {
    throw InputError(
        edits.origin,
        fmt::format("was made for other results: its stamp is {}, and that of these is {}. Name "
                    "the results whose review page saved it",
                    Quoted(edits.stamp.value_or("")), Quoted(stamp)));
  }
  TrackEditor editor(frames, reporter);
  for (std::size_t k = 0; k < edits.edits.size(); ++k) {
    try {
      editor.Apply(edits.edits[k]);
    } catch (const Error& error) {
      throw InputError(edits.origin, fmt::format("entry {} of the edits: {}", k + 1, error.what()));
    }
  }
  editor.Finish();
}

}  // namespace frustum
