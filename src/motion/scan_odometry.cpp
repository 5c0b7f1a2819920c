#include "motion/scan_odometry.hpp"

#include <mutex>

#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include "core/ordered_map.hpp"
#include "core/version.hpp"
#include "frustum/error.hpp"
#include "io/checksum.hpp"
#include "io/files.hpp"
#include "io/text.hpp"
#include "label/labeller.hpp"
#include "scan/sweeps.hpp"

namespace frustum {
namespace {

constexpr int kLegFrames = 300;  // A leg has from this many to twice as many, but for its overlap.
constexpr int kLegOverlap = 15;  // Enough to learn the velocity, and to gather a map.

// Appends a leg, which starts with the last `overlap` of the poses. If nothing is known of the way
// from one to the other, they are joined as two of the odometry's pieces are.
void AppendLeg(odometry::Poses& poses, const odometry::Poses& leg, std::size_t overlap) {
  std::optional<Transform> shift;
  Transform latest = Transform::Identity();
  for (const std::optional<Transform>& pose : poses) latest = pose.value_or(latest);
  if (overlap > 0 && poses.back()) {
    const std::optional<Transform>& shared = leg[overlap - 1];
    shared ? void(shift = latest * shared->inverse()) : poses.back().reset();
  }
  for (std::optional<Transform> pose : std::span(leg).subspan(overlap)) {
    if (pose && overlap > 0) {
      if (!shift) shift = latest * pose->inverse();
      pose = *shift * *pose;
    }
    poses.push_back(pose);
  }
}

}  // namespace

Sweep ReadSweepOrNone(const FrameSource& source, const std::string& id, bool as_deskewed) {
  try {
    Sweep sweep = source.ReadSweep(id);
    if (as_deskewed) TakeAsDeskewed(sweep);
    return sweep;
  } catch (const InputError&) {
    return {};
  }
}

std::string StampOfFrames(const FrameSource& source, std::span<const TimedFrame> frames,
                          std::string_view settings) {
  std::uint32_t checksum = Checksum(fmt::format("{} {}", kVersion, settings));
  for (const TimedFrame& frame : frames)
    checksum = Checksum(fmt::format("{} {}\n", frame.id, source.Stamp(frame.id)), checksum);
  return fmt::format("{:08x}", checksum);
}

ScanOdometry::ScanOdometry(const FrameSource& source, const Sequence& sequence, bool as_deskewed,
                           std::filesystem::path folder)
    : source_(source),
      upright_(source.ReadRig(sequence.frames[0].id).up),
      as_deskewed_(as_deskewed),
      folder_(std::move(folder)) {
  const auto frames = static_cast<int>(sequence.frames.size());
  for (Part part{0, std::max(frames / kLegFrames, 1)}; part.index < part.count; ++part.index) {
    const std::size_t overlap = part.index == 0 ? 0 : kLegOverlap;
    legs_.push_back({std::span(sequence.frames)
                         .subspan(part.First(frames) - overlap, part.Size(frames) + overlap),
                     overlap});
  }
}

void ScanOdometry::Prepare(Part rank, Reporter& reporter) const {
  const auto count = static_cast<int>(legs_.size());
  RunLegs(std::span(legs_).subspan(rank.First(count), rank.Size(count)), reporter);
}

odometry::Poses ScanOdometry::Run(Reporter& reporter) const {
  const std::vector<odometry::Poses> of_legs = RunLegs(legs_, reporter);
  odometry::Poses poses;
  for (std::size_t k = 0; k < legs_.size(); ++k) AppendLeg(poses, of_legs[k], legs_[k].overlap);
  return poses;
}

std::vector<odometry::Poses> ScanOdometry::RunLegs(std::span<const Leg> legs,
                                                   Reporter& reporter) const {
  constexpr std::string_view kTask = "Finding the poses";
  std::vector<odometry::Poses> poses(legs.size());
  std::vector<std::size_t> to_do;
  std::size_t total = 0;
  for (std::size_t k = 0; k < legs.size(); ++k) {
    poses[k] = ReadKept(legs[k]).value_or(odometry::Poses());
    if (!poses[k].empty()) continue;
    to_do.push_back(k);
    total += legs[k].frames.size();
  }
  if (to_do.empty()) return poses;
  std::mutex mutex;
  std::size_t done = 0;
  reporter.Progress(kTask, done, total, "");
  const auto tick = [&] {
    const std::scoped_lock lock(mutex);
    reporter.Progress(kTask, ++done, total, "");
  };
  tbb::parallel_for(std::size_t{0}, to_do.size(), [&](std::size_t turn) {
    const std::size_t k = to_do[turn];
    tbb::this_task_arena::isolate([&] { poses[k] = RunLeg(legs[k], to_do.size() == 1, tick); });
    // After an exception in another leg, this one's loops have been cut short.
    if (!tbb::is_current_task_group_canceling()) Keep(legs[k], poses[k]);
  });
  return poses;
}

odometry::Poses ScanOdometry::RunLeg(const Leg& leg, bool reads_ahead,
                                     const std::function<void()>& tick) const {
  using Read = std::pair<odometry::ThinScan, Frame>;
  const ScanProposer proposer(ProposerFile({}), Device(), kDefaultReach);
  odometry::Odometry odometry(upright_);
  const auto read = [&](std::size_t k) {
    Sweep sweep = ReadSweepOrNone(source_, leg.frames[k].id, as_deskewed_);
    odometry::ThinScan thin(sweep, upright_);
    return Read(std::move(thin), Frame{.cloud = std::move(sweep.scan), .up = upright_.Up()});
  };
  std::size_t next = 0;
  const auto add = [&](Read&& one) {
    odometry.Add(leg.frames[next++].moment.seconds, std::move(one.first), [&] {
      std::vector<FrameObject> found = proposer.Propose(one.second);
      std::erase_if(found, [](const auto& user) { return user.score < kLeastProposalScore; });
      return found;
    });
    tick();
  };
  if (reads_ahead) OrderedMap(leg.frames.size(), read, add);
  while (next < leg.frames.size()) add(read(next));
  return odometry.Finish();
}

std::filesystem::path ScanOdometry::PathOf(const Leg& leg) const {
  return folder_ / fmt::format("{:08x}{}.json", Checksum(leg.frames[0].id),
                               StampOfFrames(source_, leg.frames, as_deskewed_ ? "deskewed" : ""));
}

// A file that is missing or damaged costs only the time to do the leg again.
std::optional<odometry::Poses> ScanOdometry::ReadKept(const Leg& leg) const {
  try {
    const std::filesystem::path path = PathOf(leg);
    auto frames = ParseMotion(ReadFile(path, kMaxTextBytes), path).sequences[""].frames;
    odometry::Poses poses;
    for (const TimedFrame& frame : leg.frames) {
      if (!frames.contains(frame.id)) return std::nullopt;
      poses.push_back(frames[frame.id].world_from_lidar);
    }
    return poses;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void ScanOdometry::Keep(const Leg& leg, const odometry::Poses& poses) const {
  Motion motion;
  for (std::size_t k = 0; k < poses.size(); ++k)
    motion.sequences[""].frames[leg.frames[k].id] = {poses[k]};
  WriteFile(PathOf(leg), FormatMotion(motion));
}

}  // namespace frustum
