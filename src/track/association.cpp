#include "track/association.hpp"

#include <algorithm>
#include <map>

#include "geometry/assignment.hpp"
#include "track/bridging.hpp"
#include "track/motion_filter.hpp"

namespace frustum::tracking {
namespace {

// A chain and an observation are never paired at a higher cost than these.
constexpr double kMostCost = 6.5;
constexpr double kMostWeakCost = 2;
// How long a chain waits for its next observation, and how long it may live on weak ones alone.
constexpr double kCoastSeconds = 0.55;
constexpr double kWeakSeconds = 1;

enum class Direction : bool { kForwards, kBackwards };

std::vector<Chain> GivenChains(const Stretch& stretch) {
  std::map<int, Chain> by_id;
  for (std::size_t frame = 0; frame < stretch.Size(); ++frame) {
    for (std::size_t index = 0; index < stretch.Observations(frame).size(); ++index) {
      const Observation& one = stretch.At({frame, index});
      if (one.given_id && !one.is_weak) by_id[*one.given_id].push_back({frame, index});
    }
  }
  std::vector<Chain> chains;
  chains.reserve(by_id.size());
  for (auto& [id, chain] : by_id) chains.push_back(std::move(chain));
  return chains;
}

// One pass over the frames. The chains keep what they have, and in each frame those that lack an
// observation compete for the free ones. A free observation that none takes starts a chain.
class Sweep {
 public:
  Sweep(const Stretch& stretch, std::span<const Chain> chains, Direction direction)
      : stretch_(stretch), direction_(direction), owners_(stretch.Size()) {
    for (std::size_t frame = 0; frame < stretch.Size(); ++frame) {
      owners_[frame].resize(stretch.Observations(frame).size());
    }
    for (const Chain& chain : chains) {
      for (const Link link : chain) owners_[link.frame][link.index] = runners_.size();
      runners_.push_back({.given_id = stretch.GivenId(chain)});
    }
  }

  std::vector<Chain> Run() {
    for (std::size_t step = 0; step < stretch_.Size(); ++step) {
      Visit(direction_ == Direction::kForwards ? step : stretch_.Size() - 1 - step);
    }
    std::vector<Chain> chains;
    for (Runner& runner : runners_) {
      if (direction_ == Direction::kBackwards) std::ranges::reverse(runner.chain);
      chains.push_back(std::move(runner.chain));
    }
    return chains;
  }

 private:
  struct Runner {
    std::optional<int> given_id;
    Chain chain;
    std::optional<MotionFilter> filter;
    double strong_seconds = 0;  // The time of its last observation that is not weak.
    bool is_active = false;
  };

  void Visit(std::size_t frame) {
    const std::vector<std::optional<std::size_t>>& owners = owners_[frame];
    for (std::size_t index = 0; index < owners.size(); ++index) {
      if (const std::optional<std::size_t> owner = owners[index]) Take(*owner, {frame, index});
    }
    Match(frame, /*weak=*/false);
    Match(frame, /*weak=*/true);
    for (std::size_t index = 0; index < owners.size(); ++index) {
      const Observation& one = stretch_.At({frame, index});
      if (owners[index] || one.is_weak) continue;
      runners_.emplace_back();
      Take(runners_.size() - 1, {frame, index});
    }
    std::erase_if(active_, [&](std::size_t k) {
      Runner& runner = runners_[k];
      const double now = stretch_.Seconds(frame);
      runner.is_active =
          std::abs(now - stretch_.Seconds(runner.chain.back().frame)) < kCoastSeconds &&
          std::abs(now - runner.strong_seconds) < kWeakSeconds;
      return !runner.is_active;
    });
  }

  void Match(std::size_t frame, bool weak) {
    std::vector<WeightedPair> candidates;
    for (std::size_t row = 0; row < active_.size(); ++row) {
      const Runner& runner = runners_[active_[row]];
      if (!runner.filter || runner.chain.back().frame == frame) continue;
      const MotionFilter filter = runner.filter->At(frame);
      for (std::size_t index = 0; index < owners_[frame].size(); ++index) {
        const Observation& one = stretch_.At({frame, index});
        if (owners_[frame][index] || one.is_weak != weak) continue;
        if (one.given_id && one.given_id != runner.given_id) continue;
        const double gain = (weak ? kMostWeakCost : kMostCost) - filter.CostOf(Link{frame, index});
        if (gain > 0) candidates.push_back({row, index, gain});
      }
    }
    for (const WeightedPair& pair : BestPairs(candidates))
      Take(active_[pair.row], {frame, pair.column});
  }

  void Take(std::size_t k, Link link) {
    Runner& runner = runners_[k];
    owners_[link.frame][link.index] = k;
    runner.chain.push_back(link);
    if (runner.filter) {
      runner.filter->Add(link);
    } else {
      runner.filter.emplace(stretch_, link);
    }
    if (!stretch_.At(link).is_weak) runner.strong_seconds = stretch_.Seconds(link.frame);
    if (!std::exchange(runner.is_active, true)) active_.push_back(k);
  }

  const Stretch& stretch_;
  Direction direction_;
  std::vector<std::vector<std::optional<std::size_t>>> owners_;  // For each observation.
  std::vector<Runner> runners_;
  std::vector<std::size_t> active_;
};

}  // namespace

std::vector<Chain> Associate(const Stretch& stretch) {
  std::vector<Chain> chains = Sweep(stretch, GivenChains(stretch), Direction::kForwards).Run();
  // A chain's first steps are its least sure, since its speed is not yet known. So the short chains
  // are given up, and the long ones may take their observations on the way back.
  std::erase_if(chains,
                [&](const Chain& chain) { return chain.size() < 3 && !stretch.GivenId(chain); });
  chains = Sweep(stretch, Bridge(stretch, std::move(chains)), Direction::kBackwards).Run();
  return Bridge(stretch, std::move(chains));
}

}  // namespace frustum::tracking
