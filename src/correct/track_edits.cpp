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

constexpr double kLongestParkedGap = 20;  // In seconds.

struct AnchoredBox {
  ObjectPlace place;
  Eigen::Vector3d anchor;  // See ResizeAnchor(). The parts of a joined track each keep their own.
  bool is_guess = false;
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
    if (edit.extends) Extend(track);
    track.size = edit.size.value_or(track.size);
    track.class_name = edit.class_name.value_or(track.class_name);
    for (AnchoredBox& one : track.boxes) {
      FrameObject& object = At(one);
      if (edit.size || edit.join) object.box = Resized(object.box, track.size, one.anchor);
      if (edit.move) object.box.center += object.box.axes * *edit.move;
      if (edit.turn) object.box.axes *= YawAxes(*edit.turn);
      if (edit.flips) Flip(one);
      if (edit.class_name || edit.join) object.class_name = track.class_name;
      object.track = track.id;
      MarkChecked(object);
      if (edit.deletes) Drop(one);
    }
    if (edit.deletes) track.boxes.clear();
  }

  // Until then, every object stays in its place.
  GuessedTracks Finish() {
    GuessedTracks guessed;
    for (const auto& [id, track] : tracks_) {
      for (const AnchoredBox& one : track.boxes) {
        if (one.is_guess && track.joined_to == nullptr) guessed[FrameAt(one).id].insert(id);
      }
    }
    for (const auto& [frame, object] : dropped_ | std::views::reverse)
      frames_[frame].objects.erase(frames_[frame].objects.begin() + object);
    return guessed;
  }

 private:
  FrameObject& At(const AnchoredBox& one) const {
    return frames_[one.place.frame].objects[one.place.object];
  }
  const ResultFrame& FrameAt(const AnchoredBox& one) const { return frames_[one.place.frame]; }
  LidarBox InWorld(const AnchoredBox& one) const {
    return MovedWithTilt(At(one).box, FrameAt(one).Pose());
  }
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

  // The track's box that is nearest in time to a frame, and the seconds between them.
  std::pair<double, AnchoredBox> Nearest(std::span<const AnchoredBox> boxes,
                                         std::size_t frame) const {
    const auto apart = [&](const AnchoredBox& one) {
      return std::abs(FrameAt(one).moment.seconds - frames_[frame].moment.seconds);
    };
    auto next = std::ranges::lower_bound(boxes, frame, {}, FrameNumber);
    if (next == boxes.end() || (next != boxes.begin() && apart(next[-1]) < apart(*next))) --next;
    return {apart(*next), *next};
  }

  // `box` is in the world.
  ObjectPlace AddFilled(std::size_t k, const LidarBox& box, const Eigen::Vector3d& velocity,
                        const FrameObject& like) {
    ResultFrame& frame = frames_[k];
    if (frame.objects.size() >= kMaxObjectsPerScene) {
      throw Error(fmt::format("the scene {} would have more objects than the limit of {}",
                              Quoted(frame.id), kMaxObjectsPerScene));
    }
    const Transform lidar_from_world = frame.Pose().inverse();
    frame.objects.push_back({.class_name = like.class_name,
                             .box = MovedWithTilt(box, lidar_from_world),
                             .velocity = lidar_from_world.linear() * velocity,
                             .is_filled = true,
                             .found_by = like.found_by});
    return {k, frame.objects.size() - 1};
  }

  void Extend(EditedTrack& track) {
    const std::vector<AnchoredBox> own = track.boxes;
    if (!FrameAt(own[0]).moment.world_from_lidar)
      throw Error("to extend a track, its recording must have poses");
    for (std::size_t k = 0; k < frames_.size(); ++k) {
      if (frames_[k].sequence != track.sequence || !frames_[k].moment.world_from_lidar) continue;
      const auto [seconds, nearest] = Nearest(own, k);
      if (FrameNumber(nearest) == k || seconds > kLongestParkedGap) continue;
      track.boxes.push_back({AddFilled(k, InWorld(nearest), Eigen::Vector3d::Zero(), At(nearest)),
                             nearest.anchor, /*is_guess=*/true});
    }
    std::ranges::sort(track.boxes, {}, FrameNumber);
  }

  // Where both have a box, that of `track` stays.
  void Join(EditedTrack& track, EditedTrack& part) {
    if (&track == &part) throw Error("it joins a track to itself");
    const AnchoredBox ours = std::ranges::min(track.boxes, {}, [&](const AnchoredBox& one) {
      return Nearest(part.boxes, FrameNumber(one)).first;
    });
    const AnchoredBox theirs = Nearest(part.boxes, FrameNumber(ours)).second;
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
    constexpr double kMostParkedShift = 1;     // In metres.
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
      const double share = (frames_[k].moment.seconds - start.seconds) / seconds;
      const Eigen::Quaterniond turn =
          Eigen::Quaterniond(from.axes).slerp(share, Eigen::Quaterniond(to.axes)).normalized();
      const LidarBox box{from.center + share * (to.center - from.center), track.size,
                         turn.toRotationMatrix()};
      track.boxes.push_back({AddFilled(k, box, (to.center - from.center) / seconds, At(before)),
                             before.anchor + share * (after.anchor - before.anchor)});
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

GuessedTracks ApplyTrackEdits(const TrackEdits& edits, std::span<ResultFrame> frames,
                              Reporter& reporter) {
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
  return editor.Finish();
}

}  // namespace frustum
