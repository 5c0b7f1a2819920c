#include "track/clip.hpp"

#include <algorithm>

#include "geometry/boxes.hpp"

namespace frustum::tracking {

std::vector<std::span<const ObservedFrame>> SplitIntoClips(std::span<const ObservedFrame> frames,
                                                           const TrackerOptions& options) {
  std::vector<std::span<const ObservedFrame>> clips;
  for (std::size_t first = 0, end = 1; first < frames.size(); ++end) {
    if (end < frames.size() && IsSameClip(frames[end - 1], frames[end], options)) continue;
    clips.push_back(frames.subspan(first, end - first));
    first = end;
  }
  return clips;
}

void Clip::Append(ObservedFrame frame) {
  const std::optional<Transform> given = frame.world_from_upright;
  if (Size() == 0) start_ = frame.seconds;
  if (Size() == 0 && given) first_from_given_ = given->inverse();
  const Transform pose =
      first_from_given_ && given ? *first_from_given_ * *given : ego_motion_.Update(frame);
  PlacedFrame& placed = frames_.emplace_back(PlacedFrame{std::move(frame), pose, {}});
  for (const Observation& one : placed.observations)
    placed.in_world.push_back(Moved(one.box, pose));
}

void Clip::ForgetBefore(std::size_t frame) {
  for (; forgotten_ < frame; ++forgotten_) frames_.pop_front();
}

double Clip::Period() const {
  std::vector<double> steps;
  for (std::size_t k = 1; k < frames_.size(); ++k)
    steps.push_back(frames_[k].seconds - frames_[k - 1].seconds);
  std::ranges::sort(steps);
  return steps.empty() ? 0 : std::max(steps[(steps.size() - 1) / 2], 1e-3);
}

std::optional<int> Clip::GivenId(const Tracklet& tracklet) const {
  for (const Slot slot : tracklet) {
    if (At(slot).given_id) return At(slot).given_id;
  }
  return std::nullopt;
}

}  // namespace frustum::tracking
