#include "track/live_poses.hpp"

#include <algorithm>

namespace frustum::tracking {

Transform LivePoses::Update(const Scan& scan, const FrameObjects& found,
                            const ObservedFrame& observed) {
  const Transform guess = guesses_.Update(observed);
  pose_ = pose_ * std::exchange(last_guess_, guess).inverse() * guess;
  const auto place = odometry_.Follow(observed.seconds, {{scan}, upright_}, [&] {
    std::vector<FrameObject> kept = found.objects;
    std::erase_if(kept, [](const FrameObject& one) { return one.status != ObjectStatus::kKept; });
    return kept;
  });
  if (place) {
    are_sure_ = !place->starts_piece;
    if (place->starts_piece) world_from_piece_ = pose_;
    pose_ = world_from_piece_ * place->pose;
  }
  return pose_ * Transform(upright_.Axes(0)).inverse();
}

}  // namespace frustum::tracking
