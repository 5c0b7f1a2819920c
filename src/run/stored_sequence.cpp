#include "run/stored_sequence.hpp"

#include "core/ordered_map.hpp"
#include "frustum/error.hpp"

namespace frustum::tracking {

StoredSequence::StoredSequence(const TrackInput& input, const Sequence& sequence,
                               std::vector<std::string>& classes, int& next_id, Reporter& reporter)
    : input_(input), sequence_(sequence), tracks_(input.are_ids_shared) {
  auto next = sequence.frames.begin();
  OrderedMap(
      sequence.frames.size(),
      [&](std::size_t k) {
        const std::string& id = sequence.frames[k].id;
        const Frame frame{.id = id, .views = input.source.ReadBlankViews(id)};
        return std::pair(input.untracked.ReadObjects(frame, input.min_score), Upright(frame.views));
      },
      [&](const std::pair<FrameObjects, Upright>& read) {
        tracks_.Observe((next++)->moment, read.second, read.first, classes);
      });
  tracks_.SettleIds(next_id, reporter);
}

std::pair<Frame, UntrackedFrame> StoredSequence::Read(std::size_t frame) const {
  const std::string& id = sequence_.frames[frame].id;
  Frame read{id, input_.source.ReadCloud(id), input_.source.ReadBlankViews(id)};
  FrameObjects found = input_.untracked.ReadWithPoints(read, input_.min_score);
  if (!tracks_.Fits(frame, found)) {
    throw InputError(input_.untracked.Root(), "has changed during the run");
  }
  UntrackedFrame untracked{std::exchange(read.cloud, {}), Upright(read.views), std::move(found)};
  return {std::move(read), std::move(untracked)};
}

void StoredSequence::Find(const TrackerOptions& options, int& next_id,
                          const std::function<void()>& on_scan) {
  tracks_.Find(options, next_id);
  OrderedMap(
      sequence_.frames.size(), [&](std::size_t k) { return tracks_.Look(k, Read(k).second); },
      [&](const std::vector<Glimpse>& of_frame) {
        tracks_.Record(of_frame);
        on_scan();
      });
  tracks_.Finish();
}

std::pair<Frame, FrameObjects> StoredSequence::ObjectsOf(
    std::size_t frame, std::span<const std::string> classes) const {
  auto [read, untracked] = Read(frame);
  FrameObjects tracked = tracks_.ObjectsOf(frame, untracked, classes);
  read.cloud = std::move(untracked.cloud);
  return {std::move(read), std::move(tracked)};
}

}  // namespace frustum::tracking
