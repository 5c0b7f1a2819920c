#include "track/link_count.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace frustum::tracking {

void LinkCount::Add(std::span<const Track> tracks) {
  ++recordings_;
  for (const Track& track : tracks) {
    const std::size_t detected = std::ranges::count_if(
        track.states, [](const TrackState& state) { return state.observation.has_value(); });
    links_ += std::max<std::size_t>(detected, 1) - 1;
    boxes_ += std::ranges::count(track.states, false, &TrackState::is_guess);
  }
}

void LinkCount::WarnIfFew(std::size_t kept_before, std::size_t frames, Reporter& reporter) const {
  constexpr std::size_t kLeastFrames = 8;  // In a shorter recording, every track is short.
  const bool are_most_dropped = 2 * boxes_ < kept_before;
  const bool are_most_alone = frames >= kLeastFrames * recordings_ && 2 * links_ < kept_before;
  if (!are_most_dropped && !are_most_alone) return;
  reporter.Warn(
      fmt::format("most objects {}: are the frames of one recording, are their times in seconds, "
                  "and are their poses right?",
                  are_most_dropped ? "were dropped, since they show in too few frames"
                                   : "match no object of another frame"));
}

}  // namespace frustum::tracking
