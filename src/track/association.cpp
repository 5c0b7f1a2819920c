#include "track/association.hpp"

#include <algorithm>
#include <map>

#include "geometry/assignment.hpp"
#include "track/bridging.hpp"

namespace frustum::tracking {
namespace {

enum class Direction : bool { kForwards, kBackwards };

std::vector<Tracklet> GivenTracklets(const Clip& clip) {
  std::map<int, Tracklet> by_id;
  for (std::size_t frame = 0; frame < clip.Size(); ++frame) {
    for (std::size_t index = 0; index < clip.Observations(frame).size(); ++index) {
      const Observation& one = clip.At({frame, index});
      if (one.given_id && !one.is_weak) by_id[*one.given_id].push_back({frame, index});
    }
  }
  std::vector<Tracklet> tracklets;
  tracklets.reserve(by_id.size());
  for (auto& [id, tracklet] : by_id) tracklets.push_back(std::move(tracklet));
  return tracklets;
}

ActiveTrack StartTrack(const Clip& clip, Slot slot, std::size_t number,
                       std::optional<int> given_id) {
  return {number, given_id, MotionFilter(clip, slot),
          clip.At(slot).is_weak ? 0 : clip.Seconds(slot.frame)};
}

void Match(const Clip& clip, std::size_t frame, bool weak, std::span<ActiveTrack> tracks,
           Owners& owners) {
  const AssociationOptions& options = clip.Options().association;
  std::vector<WeightedPair> candidates;
  for (std::size_t row = 0; row < tracks.size(); ++row) {
    if (tracks[row].filter.LastFrame() == frame) continue;
    const MotionFilter filter = tracks[row].filter.At(frame);
    for (std::size_t index = 0; index < owners.size(); ++index) {
      const Observation& one = clip.At({frame, index});
      if (owners[index] || one.is_weak != weak) continue;
      if (one.given_id && one.given_id != tracks[row].given_id) continue;
      const double gain =
          (weak ? options.max_weak_cost : options.max_cost) - filter.CostOf(Slot{frame, index});
      if (gain > 0) candidates.push_back({row, index, gain});
    }
  }
  for (const WeightedPair& pair : BestPairs(candidates)) {
    owners[pair.column] = tracks[pair.row].number;
    tracks[pair.row].Take(clip, {frame, pair.column});
  }
}

// One pass over the frames, in which the tracklets keep what they have and take what else fits.
std::vector<Tracklet> Sweep(const Clip& clip, std::span<const Tracklet> known,
                            Direction direction) {
  std::vector<Owners> owners(clip.Size());
  for (std::size_t frame = 0; frame < clip.Size(); ++frame)
    owners[frame].resize(clip.Observations(frame).size());
  for (std::size_t k = 0; k < known.size(); ++k) {
    for (const Slot slot : known[k]) owners[slot.frame][slot.index] = k;
  }
  std::size_t count = known.size();
  std::vector<ActiveTrack> active;
  std::map<std::size_t, ActiveTrack> latest;  // A known tracklet may go on after it has expired.
  for (std::size_t step = 0; step < clip.Size(); ++step) {
    const std::size_t frame = direction == Direction::kForwards ? step : clip.Size() - 1 - step;
    for (std::size_t index = 0; index < owners[frame].size(); ++index) {
      const std::optional<std::size_t> owner = owners[frame][index];
      if (!owner) continue;
      const auto track = std::ranges::find(active, *owner, &ActiveTrack::number);
      if (track != active.end()) {
        track->Take(clip, {frame, index});
      } else if (latest.contains(*owner)) {
        active.emplace_back(latest.at(*owner)).Take(clip, {frame, index});
      } else {
        active.push_back(StartTrack(clip, {frame, index}, *owner, clip.GivenId(known[*owner])));
      }
    }
    for (const ActiveTrack& track : MatchFrame(clip, frame, active, owners[frame], count))
      latest.insert_or_assign(track.number, track);
  }
  std::vector<Tracklet> tracklets(count);
  for (std::size_t frame = 0; frame < clip.Size(); ++frame) {
    for (std::size_t index = 0; index < owners[frame].size(); ++index) {
      if (const std::optional<std::size_t> owner = owners[frame][index])
        tracklets[*owner].push_back({frame, index});
    }
  }
  return tracklets;
}

}  // namespace

void ActiveTrack::Take(const Clip& clip, Slot slot) {
  filter.Add(slot);
  if (!clip.At(slot).is_weak) strong_seconds = clip.Seconds(slot.frame);
}

std::vector<ActiveTrack> MatchFrame(const Clip& clip, std::size_t frame,
                                    std::vector<ActiveTrack>& tracks, Owners& owners,
                                    std::size_t& next_number) {
  Match(clip, frame, /*weak=*/false, tracks, owners);
  Match(clip, frame, /*weak=*/true, tracks, owners);
  for (std::size_t index = 0; index < owners.size(); ++index) {
    if (owners[index] || clip.At({frame, index}).is_weak) continue;
    owners[index] = next_number;
    tracks.push_back(StartTrack(clip, {frame, index}, next_number++, std::nullopt));
  }
  const auto is_alive = [&options = clip.Options().association, &clip,
                         now = clip.Seconds(frame)](const ActiveTrack& track) {
    return std::abs(now - clip.Seconds(track.filter.LastFrame())) < options.max_age &&
           std::abs(now - track.strong_seconds) < options.max_weak_age;
  };
  const auto expired = std::ranges::stable_partition(tracks, is_alive);
  std::vector<ActiveTrack> removed(expired.begin(), expired.end());
  tracks.erase(expired.begin(), expired.end());
  return removed;
}

std::vector<Tracklet> Associate(const Clip& clip) {
  std::vector<Tracklet> tracklets = Sweep(clip, GivenTracklets(clip), Direction::kForwards);
  // A tracklet's first steps are its least sure, since its speed is not yet known. So the short
  // tracklets are given up, and the long ones may take their observations on the way back.
  std::erase_if(tracklets, [&](const Tracklet& tracklet) {
    return tracklet.size() < 3 && !clip.GivenId(tracklet);
  });
  tracklets = Sweep(clip, Bridge(clip, std::move(tracklets)), Direction::kBackwards);
  return Bridge(clip, std::move(tracklets));
}

std::vector<Tracklet> AssociateFaint(const Clip& clip, std::span<const Tracklet> taken) {
  std::vector<std::vector<std::size_t>> left(clip.Size());
  for (std::size_t frame = 0; frame < clip.Size(); ++frame) {
    for (std::size_t index = 0; index < clip.Observations(frame).size(); ++index) {
      if (clip.At({frame, index}).found_by == FoundBy::kScan) left[frame].push_back(index);
    }
  }
  for (const Tracklet& tracklet : taken) {
    for (const Slot slot : tracklet) std::erase(left[slot.frame], slot.index);
  }
  Clip faint(clip.Options());
  for (std::size_t frame = 0; frame < clip.Size(); ++frame) {
    ObservedFrame observed{clip.Seconds(frame), clip.WorldFromUpright(frame)};
    for (const std::size_t index : left[frame]) {
      const Observation& one = clip.At({frame, index});
      observed.observations.push_back({one.class_index, one.box, one.score});
    }
    faint.Append(std::move(observed));
  }
  std::vector<Tracklet> tracklets = Associate(faint);
  for (Tracklet& tracklet : tracklets) {
    for (Slot& slot : tracklet) slot.index = left[slot.frame][slot.index];
  }
  return tracklets;
}

}  // namespace frustum::tracking
