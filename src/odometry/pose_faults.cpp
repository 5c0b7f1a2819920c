#include "odometry/pose_faults.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "core/median.hpp"
#include "core/spread.hpp"

namespace frustum::odometry {
namespace {

// In metres and seconds.
constexpr double kLongestPairStep = 1.1;
constexpr double kUsualRange = 20;
constexpr double kLeastJump = 0.4;
// Of the pairs in which something moves.
constexpr double kMostWrongShare = 0.25;

double AngleOf(const Transform& step) {
  return Eigen::AngleAxisd(Eigen::Quaterniond(step.linear()).normalized()).angle();
}

// How far it moves a usual point.
double SizeOf(const Transform& step) {
  return step.translation().norm() + kUsualRange * AngleOf(step);
}

std::optional<ScanPair> PairFrom(std::size_t first, std::span<const double> seconds,
                                 const Poses& poses, const PairSpan& span) {
  std::optional<ScanPair> longest;
  for (ScanPair pair{first, first + 1}; pair.second < poses.size(); ++pair.second) {
    const std::optional<Transform> step = StepOf(poses, pair);
    const double time = seconds[pair.second] - seconds[first];
    if (!step || seconds[pair.second] - seconds[pair.second - 1] > kLongestPairStep) break;
    longest = pair;
    if (time > span.seconds || step->translation().norm() > span.metres) break;
  }
  return longest;
}

class Comparison {
 public:
  Comparison(std::span<const double> seconds, const Poses& own) : own_(own) {
    for (std::size_t k = 0; k < own.size(); ++k) {
      if (const std::optional<ScanPair> pair = PairFrom(k, seconds, own, {}))
        pairs_.push_back(*pair);
    }
  }

  // Calls `visit(given, measured)` for each pair of which either says that it moves.
  template <typename Visit>
  void ForEachStep(const Poses& given, const Visit& visit) const {
    const Transform none = Transform::Identity();
    for (const ScanPair pair : pairs_) {
      const std::optional<Transform> step = StepOf(given, pair);
      const std::optional<Transform> measured = StepOf(own_, pair);
      if (step && measured && !(Agree(*step, none) && Agree(none, *measured)))
        visit(*step, *measured);
    }
  }

  bool MostlyAgree(const Poses& given, bool (*agree)(const Transform&, const Transform&)) const {
    int steps = 0;
    int wrong = 0;
    ForEachStep(given, [&](const Transform& step, const Transform& measured) {
      ++steps;
      wrong += agree(step, measured) ? 0 : 1;
    });
    return wrong <= kMostWrongShare * steps;
  }

  std::vector<ScanPair> Disputed(const Poses& given) const {
    std::vector<ScanPair> disputed;
    for (const auto& [scan, size] : Jumps(given)) disputed.push_back({scan - 1, scan});
    std::ranges::copy_if(pairs_, std::back_inserter(disputed), [&](ScanPair pair) {
      const std::optional<Transform> step = StepOf(given, pair);
      const std::optional<Transform> measured = StepOf(own_, pair);
      return step && measured && !Agree(*step, *measured);
    });
    return disputed;
  }

  // For each scan that the poses jump to, by how many metres.
  std::map<std::size_t, double> Jumps(const Poses& given) const {
    std::map<std::size_t, double> jumps;
    for (std::size_t k = 1; k < own_.size(); ++k) {
      const std::optional<Transform> step = StepOf(given, {k - 1, k});
      const std::optional<Transform> measured = StepOf(own_, {k - 1, k});
      if (!step || !measured || Agree(*step, *measured)) continue;
      if (const double size = SizeOf(measured->inverse() * *step); size > kLeastJump)
        jumps[k] = size;
    }
    return jumps;
  }

 private:
  const Poses& own_;
  std::vector<ScanPair> pairs_;
};

Poses Changed(Poses poses, Transform (*change)(const Transform&)) {
  for (std::optional<Transform>& pose : poses) {
    if (pose) pose = change(*pose);
  }
  return poses;
}

Transform Inverted(const Transform& pose) { return pose.inverse(); }

// Moves the four numbers of its quaternion on by `kPlaces`.
template <int kPlaces>
Transform Reordered(const Transform& pose) {
  Eigen::Quaterniond turn(pose.linear());
  std::rotate(turn.coeffs().begin(), turn.coeffs().begin() + kPlaces, turn.coeffs().end());
  return Eigen::Translation3d(pose.translation()) * Transform(turn.normalized());
}

// Two sensors on one vehicle turn equally, and go about equally far.
bool AgreeInSize(const Transform& given, const Transform& measured) {
  const auto sized = [](const Transform& step) {
    return Eigen::Translation3d(step.translation().norm(), 0, 0) *
           Transform(YawAxes(AngleOf(step)));
  };
  return Agree(sized(given), sized(measured));
}

// Whether a coordinate that is far from the origin is only ever a whole number of decimetres.
bool LacksDigits(const Poses& poses) {
  constexpr double kFar = 1e4;
  return std::ranges::any_of(std::array{0, 1, 2}, [&](int axis) {
    return std::ranges::all_of(poses, [&](const std::optional<Transform>& pose) {
      const double value = pose ? pose->translation()[axis] : 0;
      return !pose || (std::abs(value) > kFar && std::abs(std::remainder(value, 0.1)) < 1e-6);
    });
  });
}

}  // namespace

std::optional<Transform> StepOf(const Poses& poses, ScanPair pair) {
  const std::optional<Transform>& first = poses[pair.first];
  const std::optional<Transform>& second = poses[pair.second];
  const bool is_whole = std::all_of(&first, &second, [](const auto& pose) { return pose; });
  return is_whole && first && second ? std::optional(first->inverse() * *second) : std::nullopt;
}

bool Agree(const Transform& given, const Transform& measured) {
  constexpr double kShift = 0.15;
  constexpr double kShare = 0.1;
  constexpr double kTurn = Radians(1.5);
  return (given.translation() - measured.translation()).norm() <=
             kShift + kShare * measured.translation().norm() &&
         AngleOf(measured.inverse() * given) <= kTurn + kShare * AngleOf(measured);
}

std::vector<ScanPair> LiveliestPairs(std::span<const double> seconds, const Poses& poses,
                                     const PairSpan& span) {
  constexpr std::size_t kScansForPair = 15;
  const std::size_t parts = std::clamp<std::size_t>(poses.size() / kScansForPair, 2, 12);
  std::vector<ScanPair> pairs;
  for (std::size_t part = 0; part < parts; ++part) {
    std::optional<ScanPair> liveliest;
    double most = -1;
    for (std::size_t k = part * poses.size() / parts; k < (part + 1) * poses.size() / parts; ++k) {
      const std::optional<ScanPair> pair = PairFrom(k, seconds, poses, span);
      const std::optional<Transform> step = pair ? StepOf(poses, *pair) : std::nullopt;
      if (!step || SizeOf(*step) <= most) continue;
      most = SizeOf(*step);
      liveliest = pair;
    }
    if (liveliest) pairs.push_back(*liveliest);
  }
  return pairs;
}

std::vector<ScanPair> SuddenPairs(std::span<const double> seconds, const Poses& poses) {
  constexpr std::size_t kMostPlaces = 3;
  std::multimap<double, std::size_t, std::greater<>> surprises;
  for (std::size_t k = 1; k + 1 < poses.size(); ++k) {
    const std::optional<Transform> before = StepOf(poses, {k - 1, k});
    const std::optional<Transform> after = StepOf(poses, {k, k + 1});
    const double last = seconds[k] - seconds[k - 1];
    const double next = seconds[k + 1] - seconds[k];
    if (!before || !after || std::min(last, next) <= 0 || std::max(last, next) > kLongestPairStep)
      continue;
    const double surprise = SizeOf(Twist::Of(*before, last).Step(next).inverse() * *after);
    if (surprise > kLeastJump / 2 + kTopAcceleration * next * next) surprises.emplace(surprise, k);
  }
  std::vector<ScanPair> pairs;
  for (const auto& [surprise, k] : surprises) {
    if (pairs.size() < 2 * kMostPlaces) pairs.insert(pairs.end(), {{k - 1, k}, {k, k + 1}});
  }
  return pairs;
}

std::vector<ScanPair> DisputedPairs(std::span<const double> seconds, const Poses& given,
                                    const Poses& own) {
  constexpr std::size_t kMostPairs = 12;
  const std::vector<ScanPair> all = Comparison(seconds, own).Disputed(given);
  std::vector<ScanPair> few;
  for (const std::size_t k : SpreadEvenly(all.size(), kMostPairs)) few.push_back(all[k]);
  return few;
}

std::optional<std::string> NameFault(std::span<const double> seconds, const Poses& given,
                                     const Poses& own, std::span<const std::string> names) {
  const Comparison scans(seconds, own);
  const std::map<std::size_t, double> jumps = scans.Jumps(given);
  if (jumps.empty() && scans.MostlyAgree(given, Agree)) return std::nullopt;
  const auto mends = [&](Transform (*change)(const Transform&)) {
    const Poses changed = Changed(given, change);
    return scans.MostlyAgree(changed, Agree) && scans.Jumps(changed).empty();
  };
  if (LacksDigits(given)) return "have too few digits for places so far from their origin";
  if (mends(Inverted)) return "are inverted: they must take points from the LiDAR to the world";
  if (mends(Reordered<1>)) return "have the w of their quaternions first, where it must be last";
  if (mends(Reordered<3>)) return "have the w of their quaternions last, where it must be first";
  if (scans.MostlyAgree(given, AgreeInSize) && !scans.MostlyAgree(given, Agree)) {
    std::vector<double> angles;
    scans.ForEachStep(given, [&](const Transform& step, const Transform& measured) {
      const Eigen::Vector3d ours = measured.translation();
      angles.push_back(
          std::atan2(ours.cross(step.translation()).norm(), ours.dot(step.translation())));
    });
    return fmt::format(
        "are not the LiDAR's, but those of a camera or of a base that is turned against it: they "
        "lead {:.0f} degrees away from where it goes",
        Median(angles) / Radians(1));
  }
  if (jumps.empty() || 4 * jumps.size() > 3 * own.size()) return "do not move as the scans do";
  const auto& [scan, size] =
      *std::ranges::max_element(jumps, {}, [](const auto& jump) { return jump.second; });
  return fmt::format("jump by {:.1f} m at the scan {}{}", size, names[scan],
                     jumps.size() <= 2 ? ""
                                       : fmt::format(", and at {} more, as when two nodes publish "
                                                     "one TF link",
                                                     jumps.size() - 1));
}

}  // namespace frustum::odometry
