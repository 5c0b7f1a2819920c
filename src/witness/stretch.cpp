#include "witness/stretch.hpp"

#include <cmath>

#include "core/upright.hpp"
#include "propose/scan_proposer.hpp"
#include "track/association.hpp"

namespace frustum::witness {
namespace {

// Every camera is searched at least once in a stretch, so a long one costs less. But none of its
// results is written before all of it is judged.
constexpr double kMostStretchSeconds = 15;
constexpr double kMostStretchFrames = 300;
constexpr double kLongestStep = 1.5;

bool Follows(const Moment& before, const Moment& after) {
  const double step = after.seconds - before.seconds;
  return step > 0 && step <= kLongestStep &&
         before.world_from_lidar.has_value() == after.world_from_lidar.has_value();
}

void CutEvenly(std::span<const TimedFrame> run, std::vector<std::vector<TimedFrame>>& stretches) {
  const double seconds = run.back().moment.seconds - run.front().moment.seconds;
  const auto count = static_cast<std::size_t>(std::ceil(std::max(
      seconds / kMostStretchSeconds, static_cast<double>(run.size()) / kMostStretchFrames)));
  const auto start = [&](std::size_t k) {
    return run.begin() + static_cast<std::ptrdiff_t>(k * run.size() / count);
  };
  for (std::size_t k = 0; k < count; ++k) stretches.emplace_back(start(k), start(k + 1));
}

}  // namespace

std::vector<std::vector<TimedFrame>> CutIntoStretches(std::span<const Sequence> sequences) {
  std::vector<std::vector<TimedFrame>> stretches;
  for (const Sequence& sequence : sequences) {
    const std::span frames(sequence.frames);
    for (std::size_t first = 0, end = 1; first < frames.size(); ++end) {
      if (end < frames.size() && Follows(frames[end - 1].moment, frames[end].moment)) continue;
      CutEvenly(frames.subspan(first, end - first), stretches);
      first = end;
    }
  }
  return stretches;
}

void Stretch::Link() {
  constexpr std::size_t kNone = SIZE_MAX;
  tracking::Clip clip({});
  for (StretchFrame& frame : frames) {
    const Upright upright(frame.blank);
    tracking::ObservedFrame observed{frame.Seconds()};
    if (const auto pose = frame.blank.moment.value_or(Moment()).world_from_lidar)
      observed.world_from_upright = *pose * Transform(upright.Axes(0));
    // The class is left out, since it is one of the things in doubt.
    for (const FrameObject& one : frame.proposals) {
      observed.observations.push_back({0, upright.FromLidar(one.box),
                                       std::clamp(one.score, 0.0, 1.0),
                                       one.score < kLeastProposalScore});
    }
    clip.Append(std::move(observed));
    frame.world_from_upright = clip.WorldFromUpright(clip.Size() - 1);
    frame.chains.assign(frame.proposals.size(), kNone);
  }
  for (const tracking::Tracklet& tracklet : tracking::Associate(clip)) {
    for (const tracking::Slot slot : tracklet) frames[slot.frame].chains[slot.index] = chains;
    ++chains;
  }
  for (StretchFrame& frame : frames) {
    for (std::size_t& chain : frame.chains) chain = chain == kNone ? chains++ : chain;
  }
}

}  // namespace frustum::witness
