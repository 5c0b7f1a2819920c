#include "track/stretch.hpp"

#include <algorithm>

#include "track/ego_motion.hpp"

namespace frustum::tracking {

Stretch::Stretch(std::span<const ObservedFrame> frames) : frames_(frames) {
  if (const std::optional<Transform>& first = frames[0].world_from_level) {
    const Transform first_from_world = first->inverse();
    for (const ObservedFrame& frame : frames) {
      poses_.push_back(first_from_world * frame.world_from_level.value_or(*first));
    }
  } else {
    poses_ = EstimatePoses(frames);
  }
  std::vector<double> steps;
  for (std::size_t k = 0; k < frames.size(); ++k) {
    std::vector<LevelBox>& boxes = in_world_.emplace_back();
    boxes.reserve(frames[k].observations.size());
    for (const Observation& one : frames[k].observations) boxes.push_back(one.box.Moved(poses_[k]));
    if (k > 0) steps.push_back(frames[k].seconds - frames[k - 1].seconds);
  }
  std::ranges::sort(steps);
  period_ = steps.empty() ? kLongestPauseSeconds : std::max(steps[(steps.size() - 1) / 2], 1e-3);
}

std::optional<int> Stretch::GivenId(const Chain& chain) const {
  for (const Link link : chain) {
    if (At(link).given_id) return At(link).given_id;
  }
  return std::nullopt;
}

}  // namespace frustum::tracking
