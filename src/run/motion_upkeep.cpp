#include "run/motion_upkeep.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "core/version.hpp"
#include "frustum/error.hpp"
#include "io/checksum.hpp"
#include "io/text.hpp"
#include "results/result_files.hpp"
#include "run/find_motion.hpp"
#include "sources/folder/timeline.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

std::string MotionMadeFrom(const FrameSource& source, const Sequence& sequence, bool trusts_poses) {
  std::uint32_t checksum = Checksum(fmt::format("{} {}", kVersion, trusts_poses));
  for (const TimedFrame& frame : sequence.frames)
    checksum = Checksum(fmt::format("{} {}\n", frame.id, source.Stamp(frame.id)), checksum);
  return fmt::format("{:08x}", checksum);
}

// A file that is damaged costs only the time to find its motion again.
std::map<std::string, SequenceMotion> EarlierMotions(const OutputFolder& output) {
  std::map<std::string, SequenceMotion> by_stamp;
  for (const fs::path& path : {output.MotionPath(), output.NextMotionPath()}) {
    try {
      for (auto& [name, motion] : ParseMotion(ReadFile(path, kMaxTextBytes), path).sequences)
        by_stamp[motion.made_from] = motion;
    } catch (const InputError&) {
      continue;
    }
  }
  return by_stamp;
}

// As a drive's `poses.txt`. Unset if a frame has no pose.
std::optional<std::string> FormatPoses(const FrameSource& source, std::vector<TimedFrame> frames) {
  std::ranges::stable_sort(frames, IsNaturallyBefore, &TimedFrame::id);
  std::string text;
  for (const TimedFrame& frame : frames) {
    const std::optional<Transform> pose =
        source.MomentOf(frame.id).value_or(Moment()).world_from_lidar;
    if (!pose) return std::nullopt;
    text += fmt::format("{:.9f}\n", fmt::join(pose->matrix().reshaped<Eigen::RowMajor>(), " "));
  }
  return text;
}

}  // namespace

Motion SettleMotion(const FrameSource& source, std::span<const Sequence> sequences,
                    const OutputFolder& output, bool trusts_poses, Reporter& reporter) {
  // Saving after each of many short sequences would take longer than finding their motion.
  constexpr std::size_t kFramesBetweenSaves = 500;
  std::map<std::string, SequenceMotion> earlier = EarlierMotions(output);
  Motion motion{trusts_poses};
  std::size_t unsaved = 0;
  for (const Sequence& sequence : sequences) {
    if (sequence.frames.size() < 2 || source.Facts().is_kitti) continue;
    const std::string made_from = MotionMadeFrom(source, sequence, trusts_poses);
    SequenceMotion& own = motion.sequences[sequence.name];
    if (earlier.contains(made_from)) {
      own = std::move(earlier[made_from]);
    } else {
      own = FindMotion(source, sequence, trusts_poses, reporter);
      own.made_from = made_from;
      unsaved += own.frames.size();
    }
    if (!own.warning.empty()) reporter.Warn(own.warning);
    if (!own.note.empty()) reporter.Note(own.note);
    if (unsaved < kFramesBetweenSaves) continue;
    WriteFile(output.NextMotionPath(), FormatMotion(motion));
    unsaved = 0;
  }
  motion.sequences.empty() ? RemoveFile(output.NextMotionPath())
                           : WriteFile(output.NextMotionPath(), FormatMotion(motion));
  return motion;
}

void KeepMotion(const FrameSource& source, std::span<const Sequence> sequences,
                const OutputFolder& output, Reporter& reporter) {
  fs::exists(output.NextMotionPath()) ? RenameFile(output.NextMotionPath(), output.MotionPath())
                                      : RemoveFile(output.MotionPath());
  // In the recording's own folder, they would pass for the user's.
  if (std::error_code ignored; fs::equivalent(output.Root(), source.Facts().root, ignored)) return;
  ResultFiles files(output);
  const Ledger ledger(output.Root());
  for (const Sequence& sequence : sequences) {
    if (sequence.frames.size() < 2 || !(sequence.name.empty() || SuitsFolder(sequence.name)))
      continue;
    const fs::path path = output.PosesPath(sequence.name);
    if (const std::optional<std::string> text = FormatPoses(source, sequence.frames)) {
      files.Replace(path, *text, reporter);
    } else if (ledger.StateOf(path) == FileState::kAsWritten) {
      files.Discard(path, reporter);
    }
  }
}

}  // namespace frustum
