#include "motion/find_motion.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "core/ordered_map.hpp"
#include "core/spread.hpp"
#include "geometry/pose_interpolation.hpp"
#include "io/scratch_folder.hpp"
#include "motion/scan_odometry.hpp"
#include "odometry/pose_faults.hpp"
#include "scan/sweeps.hpp"

namespace frustum {
namespace {

using odometry::Poses;
using odometry::ScanPair;
using odometry::ThinScan;

// So many of a sequence show whether its points have times.
constexpr std::size_t kSampledSweeps = 3;

class MotionFinder {
 public:
  MotionFinder(const FrameSource& source, const Sequence& sequence, std::filesystem::path legs,
               Reporter& reporter)
      : source_(source),
        sequence_(sequence),
        legs_(std::move(legs)),
        reporter_(reporter),
        place_(sequence.name.empty() ? "" : " of " + sequence.name),
        upright_(source.ReadRig(sequence.frames[0].id).up) {
    for (const auto& [id, moment] : sequence.frames) {
      ids_.push_back(id);
      seconds_.push_back(moment.seconds);
      poses_.push_back(moment.world_from_lidar);
    }
  }

  SequenceMotion Run(bool trusts_poses) {
    SampleTimes();
    if (std::ranges::none_of(poses_, IsKnown)) {
      Adopt(RunOdometry());
    } else if (!trusts_poses && !source_.Facts().is_bound_to_poses && !DoPosesFit()) {
      Contest();
    }
    if (takes_time_ && ComesDeskewed()) {
      motion_.comes_deskewed = true;
      if (is_estimated_) poses_ = RunOdometry();
    }
    for (std::size_t k = 0; k < ids_.size() && (is_estimated_ || is_timed_); ++k)
      motion_.frames[ids_[k]] = {poses_[k], VelocityOf(k, poses_)};
    Explain();
    return std::move(motion_);
  }

 private:
  static bool IsKnown(const std::optional<Transform>& pose) { return pose.has_value(); }

  Sweep Read(std::size_t k, bool as_deskewed) const {
    return ReadSweepOrNone(source_, ids_[k], as_deskewed);
  }

  void SampleTimes() {
    for (const std::size_t k : SpreadEvenly(ids_.size(), kSampledSweeps)) {
      const Sweep sweep = Read(k, /*as_deskewed=*/false);
      if (sweep.times.empty()) continue;
      is_timed_ = true;
      takes_time_ = takes_time_ || TakesTime(sweep);
      middle_ = ThinScan(sweep, upright_).Middle();
    }
  }

  // Over the sweep of scan `k`, by the poses on either side of it that are known.
  std::optional<Twist> VelocityOf(std::size_t k, const Poses& all) const {
    constexpr double kHalfSweep = 0.05;
    if (!is_timed_ || !all[k]) return std::nullopt;
    std::vector<double> seconds;
    std::vector<Transform> poses;
    for (std::size_t near = std::max<std::size_t>(k, 1) - 1; near < std::min(k + 3, ids_.size());
         ++near) {
      const std::optional<Transform>& pose = all[near];
      if (!pose && near > k) break;
      if (!pose || (!seconds.empty() && seconds_[near] <= seconds.back())) continue;
      seconds.push_back(seconds_[near]);
      poses.push_back(*pose);
    }
    const auto start = PoseAt(seconds, poses, seconds_[k] + middle_ - kHalfSweep);
    const auto end = PoseAt(seconds, poses, seconds_[k] + middle_ + kHalfSweep);
    if (!start || !end) return std::nullopt;
    return Twist::Of(start->inverse() * *end, 2 * kHalfSweep);
  }

  struct PairFit {
    bool holds = false;
    bool agrees = false;  // With the poses.
    bool moves = false;   // By the poses.
    double fit = 0;
    int support = 0;
  };

  // Aligns the two scans, starting from where the poses put them.
  PairFit Fit(ScanPair pair, const Poses& poses, bool as_deskewed) const {
    const ThinScan first(Read(pair.first, as_deskewed), upright_);
    const ThinScan second(Read(pair.second, as_deskewed), upright_);
    const Transform axes(upright_.Axes(0));
    const auto middle_of = [&](std::size_t k, const ThinScan& scan) {
      return VelocityOf(k, poses).value_or(Twist()).Step(scan.Middle()) * axes;
    };
    const auto upright_velocity = [&](std::size_t k) {
      const Twist velocity = VelocityOf(k, poses).value_or(Twist());
      return Twist{axes.inverse() * velocity.angular, axes.inverse() * velocity.linear};
    };
    const Transform step = middle_of(pair.first, first).inverse() *
                           odometry::StepOf(poses, pair).value_or(Transform::Identity()) *
                           middle_of(pair.second, second);
    const odometry::Alignment found =
        odometry::ScanMap(first.All(upright_velocity(pair.first)))
            .Align(second.Probes(upright_velocity(pair.second)), step);
    return {found.holds, odometry::Agree(step, found.map_from_scan), step.translation().norm() > 1,
            found.fit, found.support};
  }

  std::vector<PairFit> FitAll(std::span<const ScanPair> pairs, bool as_deskewed) const {
    std::vector<PairFit> fits;
    OrderedMap(
        pairs.size(), [&](std::size_t k) { return Fit(pairs[k], poses_, as_deskewed); },
        [&](const PairFit& fit) { fits.push_back(fit); });
    return fits;
  }

  // A quick test, which spares sound poses the odometry. Two sparse scans may not hold even where
  // they belong, but a steady fault would spoil every pair that moves.
  bool DoPosesFit() const {
    const auto confirms = [](const PairFit& pair) { return pair.holds && pair.agrees; };
    const auto allows = [](const PairFit& pair) {
      return pair.agrees && (pair.holds || pair.moves);
    };
    const auto vouches = [&](const PairFit& pair) { return confirms(pair) && pair.moves; };
    const std::vector<PairFit> lively =
        FitAll(odometry::LiveliestPairs(seconds_, poses_), /*as_deskewed=*/false);
    return std::ranges::all_of(lively, allows) &&
           3 * std::ranges::count_if(lively, vouches) >=
               std::ranges::count_if(lively, &PairFit::moves) &&
           std::ranges::all_of(
               FitAll(odometry::SuddenPairs(seconds_, poses_), /*as_deskewed=*/false), confirms);
  }

  // Scans from two places fit each other only if they are corrected exactly once.
  bool ComesDeskewed() const {
    constexpr double kClearlyBetter = 1.02;
    // Between them, much of the street must pass to another part of the sweep.
    const std::vector<ScanPair> pairs =
        odometry::LiveliestPairs(seconds_, poses_, {.seconds = 3, .metres = 12});
    const auto total = [&](bool as_deskewed) {
      double sum = 0;
      for (const PairFit& pair : FitAll(pairs, as_deskewed)) sum += pair.fit;
      return sum;
    };
    return total(true) > kClearlyBetter * total(false);
  }

  Poses RunOdometry() const {
    return ScanOdometry(source_, sequence_, motion_.comes_deskewed, legs_).Run(reporter_);
  }

  void Adopt(Poses poses) {
    poses_ = std::move(poses);
    is_estimated_ = true;
  }

  // The odometry may be the one that is wrong, so the scans decide where the two disagree.
  bool DoScansPrefer(const Poses& own) const {
    constexpr double kClearlyMore = 1.5;
    const std::vector<ScanPair> pairs = odometry::DisputedPairs(seconds_, poses_, own);
    const auto support = [&](ScanPair pair, const Poses& poses) {
      const PairFit found = Fit(pair, poses, /*as_deskewed=*/false);
      return found.agrees ? found.support : 0;
    };
    int for_own = 0;
    int for_given = 0;
    OrderedMap(
        pairs.size(),
        [&](std::size_t k) { return std::pair(support(pairs[k], own), support(pairs[k], poses_)); },
        [&](std::pair<int, int> supports) {
          for_own += supports.first;
          for_given += supports.second;
        });
    return for_own > kClearlyMore * for_given;
  }

  void Contest() {
    Poses own = RunOdometry();
    const std::optional<std::string> fault = odometry::NameFault(seconds_, poses_, own, ids_);
    if (!fault || !DoScansPrefer(own)) return;
    motion_.warning = fmt::format(
        "the poses{} {}. This run uses poses that it found from the scans; --trust-rig keeps the "
        "given ones",
        place_, *fault);
    Adopt(std::move(own));
  }

  void Explain() {
    std::vector<std::string> notes;
    const std::size_t lost = ids_.size() - std::ranges::count_if(poses_, IsKnown);
    if (is_estimated_ && lost == ids_.size()) {
      notes.push_back(
          fmt::format("The scans{} do not show how the LiDAR moves, so they get no poses", place_));
    } else if (is_estimated_ && lost > 0) {
      notes.push_back(fmt::format(
          "The poses{} were found from the scans, but for {} scans from {} on, which do not show "
          "how the LiDAR moves",
          place_, lost, ids_[std::ranges::find_if_not(poses_, IsKnown) - poses_.begin()]));
    } else if (is_estimated_ && motion_.warning.empty()) {
      notes.push_back(fmt::format("The poses{} were found from the scans", place_));
    }
    if (takes_time_ && lost < ids_.size()) {
      notes.push_back(fmt::format(
          motion_.comes_deskewed ? fmt::runtime("The sweeps{} are already corrected for the motion")
                                 : fmt::runtime("The sweeps{} are deskewed by their points' times"),
          place_));
    }
    motion_.note = fmt::to_string(fmt::join(notes, ". "));
  }

  const FrameSource& source_;
  const Sequence& sequence_;
  std::filesystem::path legs_;
  Reporter& reporter_;
  std::string place_;
  Upright upright_;
  std::vector<std::string> ids_;
  std::vector<double> seconds_;
  Poses poses_;
  bool is_estimated_ = false;
  bool is_timed_ = false;    // Whether any points have times.
  bool takes_time_ = false;  // Whether those of one LiDAR differ.
  double middle_ = 0;        // Of a sweep, in seconds after its frame's time.
  SequenceMotion motion_;
};

}  // namespace

SequenceMotion FindMotion(const FrameSource& source, const Sequence& sequence, bool trusts_poses,
                          const std::filesystem::path& legs, Reporter& reporter) {
  return MotionFinder(source, sequence, legs, reporter).Run(trusts_poses);
}

Motion DeskewTimedSweeps(FrameSource& source, std::span<const std::string> ids,
                         Reporter& reporter) {
  Motion motion;
  if (source.Facts().is_kitti) return motion;
  for (const Sequence& sequence : OrderInTime(source, ids, reporter)) {
    const auto has_times = [&](std::size_t k) {
      return !ReadSweepOrNone(source, sequence.frames[k].id, /*as_deskewed=*/false).times.empty();
    };
    if (std::ranges::none_of(SpreadEvenly(sequence.frames.size(), kSampledSweeps), has_times) ||
        !IsContinuous(source, sequence))
      continue;
    const ScratchFolder legs;
    const SequenceMotion& found = motion.sequences[sequence.name] =
        FindMotion(source, sequence, /*trusts_poses=*/false, legs.Path(), reporter);
    if (!found.note.empty()) reporter.Note(found.note);
  }
  if (!motion.sequences.empty()) source.UseMotion(motion);
  return motion;
}

std::unique_ptr<FrameSource> OpenLabelledFrames(const std::filesystem::path& path,
                                                const SourceOptions& options, Reporter& reporter) {
  std::unique_ptr<FrameSource> source = OpenFrames(path, options, Needs::kScansAndLabels);
  DeskewTimedSweeps(*source, source->Ids(), reporter);
  return source;
}

}  // namespace frustum
