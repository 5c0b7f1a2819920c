#include "witness/look_plan.hpp"

#include <algorithm>
#include <cmath>

#include "core/angles.hpp"
#include "geometry/boxes.hpp"
#include "propose/testimony.hpp"

namespace frustum::witness {
namespace {

// Even a sure object may still need its name.
constexpr double kLeastDoubt = 0.05;
// The share of an object's doubt that one clear look removes.
constexpr double kSettledByLook = 0.8;
// A chain that is shorter than this, in seconds, is seldom kept whatever a camera says.
constexpr double kLongChain = 0.5;
// A camera that has neither moved nor turned so far looks again only for this much doubt.
constexpr double kNewPlace = 2;
constexpr double kNewDirection = Radians(10);
constexpr double kWorthALook = 0.5;
// What it is worth to look in the middle of a turn, which spreads the looks evenly.
constexpr double kWorthOfEvenness = 0.3;

struct Turn {
  double middle = 0;  // In seconds.
  double length = 0;
  std::size_t view = 0;
};

std::vector<double> InitialDoubts(const Stretch& stretch) {
  std::vector<double> sums(stretch.chains);
  std::vector<double> counts(stretch.chains);
  for (const StretchFrame& frame : stretch.frames) {
    for (std::size_t k = 0; k < frame.chains.size(); ++k) {
      sums[frame.chains[k]] += std::clamp(frame.proposals[k].score, 0.0, 1.0);
      ++counts[frame.chains[k]];
    }
  }
  const double period = (stretch.frames.back().Seconds() - stretch.frames[0].Seconds()) /
                        static_cast<double>(stretch.frames.size() - 1);
  std::vector<double> doubts(stretch.chains);
  for (std::size_t k = 0; k < doubts.size(); ++k) {
    const double score = sums[k] / counts[k];
    doubts[k] = std::max(4 * score * (1 - score), kLeastDoubt) *
                std::min((counts[k] - 1) * period / kLongChain, 1.0);
  }
  return doubts;
}

// For each proposal. Only other proposals are known to hide it, since the scan is not at hand.
std::vector<double> Clarities(const StretchFrame& frame, std::size_t view) {
  const std::vector<Outline> outlines = OutlinesIn(frame.blank.views[view], frame.proposals);
  std::vector<double> clarities;
  for (const Outline& one : outlines) {
    double& clarity = clarities.emplace_back(one.clarity);
    for (std::size_t k = 0; k < outlines.size() && clarity > 0; ++k) {
      if (outlines[k].depth >= one.depth) continue;
      clarity *= 1 - std::clamp(frame.proposals[k].score, 0.0, 1.0) *
                         Intersection(outlines[k].box, one.box).Area() / one.box.Area();
    }
  }
  return clarities;
}

bool HasMoved(const StretchFrame& then, const StretchFrame& now) {
  const Transform step = then.world_from_upright.inverse() * now.world_from_upright;
  return step.translation().norm() > kNewPlace ||
         Eigen::AngleAxisd(step.linear()).angle() > kNewDirection;
}

class Planner {
 public:
  explicit Planner(const Stretch& stretch)
      : frames_(stretch.frames),
        doubts_(InitialDoubts(stretch)),
        last_looks_(frames_[0].has_image.size()) {}

  void Take(const Turn& turn, LookPlan& plan) {
    std::optional<std::size_t> best;
    double best_worth = 0;
    for (std::size_t k = 0; k < frames_.size(); ++k) {
      const double offset = (frames_[k].Seconds() - turn.middle) / turn.length;
      if (offset < -0.5 || offset >= 0.5 || !frames_[k].has_image[turn.view]) continue;
      const double worth = DoubtShown(k, turn.view) - kWorthOfEvenness * std::abs(offset);
      if (best && worth <= best_worth) continue;
      best = k;
      best_worth = worth;
    }
    std::optional<std::size_t>& last = last_looks_[turn.view];
    if (!best || (last && best_worth < kWorthALook && !HasMoved(frames_[*last], frames_[*best])))
      return;
    last = best;
    plan[*best].push_back(turn.view);
    const std::vector<double> clarities = Clarities(frames_[*best], turn.view);
    for (std::size_t k = 0; k < clarities.size(); ++k)
      doubts_[frames_[*best].chains[k]] *= 1 - kSettledByLook * clarities[k];
  }

 private:
  double DoubtShown(std::size_t frame, std::size_t view) const {
    const std::vector<double> clarities = Clarities(frames_[frame], view);
    double sum = 0;
    for (std::size_t k = 0; k < clarities.size(); ++k)
      sum += clarities[k] * doubts_[frames_[frame].chains[k]];
    return sum;
  }

  const std::vector<StretchFrame>& frames_;
  std::vector<double> doubts_;                          // By chain.
  std::vector<std::optional<std::size_t>> last_looks_;  // By view.
};

}  // namespace

LookPlan PlanLooks(const Stretch& stretch, double pace) {
  const std::vector<StretchFrame>& frames = stretch.frames;
  const std::size_t views = frames[0].has_image.size();
  LookPlan plan(frames.size());
  const double span = frames.back().Seconds() - frames[0].Seconds();
  const auto count = static_cast<double>(frames.size());
  if (frames.size() == 1 || pace <= span / (count - 1)) {
    for (std::size_t k = 0; k < frames.size(); ++k) {
      for (std::size_t view = 0; view < views; ++view) {
        if (frames[k].has_image[view]) plan[k].push_back(view);
      }
    }
    return plan;
  }
  // Each frame stands for the time around it.
  const double whole = span * count / (count - 1);
  const int turns = std::max(static_cast<int>(std::lround(whole / pace)), 1);
  Planner planner(stretch);
  for (int turn = 0; turn < turns; ++turn) {
    const double middle = frames[0].Seconds() - (whole - span) / 2 + (turn + 0.5) * whole / turns;
    for (std::size_t view = 0; view < views; ++view)
      planner.Take({middle, whole / turns, view}, plan);
  }
  return plan;
}

}  // namespace frustum::witness
