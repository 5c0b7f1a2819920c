#include "run/motion_upkeep.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "frustum/error.hpp"
#include "io/text.hpp"
#include "motion/find_motion.hpp"
#include "motion/scan_odometry.hpp"
#include "results/result_files.hpp"
#include "sources/folder/timeline.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

fs::path LegsFolder(const OutputFolder& output) { return output.Top() / ".frustum-legs"; }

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

// A sequence whose motion is still to be found, and what that motion will be made from.
using OpenSequence = std::pair<const Sequence*, std::string>;

// A long sequence with no poses would keep the other ranks waiting for the one that takes it.
void ShareLongOdometry(const FrameSource& source, std::span<const OpenSequence> open,
                       const OutputFolder& output, const Ranks& ranks, Reporter& reporter) {
  const auto has_pose = [](const TimedFrame& one) {
    return one.moment.world_from_lidar.has_value();
  };
  Part turn = ranks.Global();
  for (const auto& [sequence, made_from] : open) {
    if (turn.count == 1 || std::ranges::any_of(sequence->frames, has_pose)) continue;
    const ScanOdometry odometry(source, *sequence, /*as_deskewed=*/false, LegsFolder(output));
    if (odometry.CountLegs() == 1) continue;
    odometry.Prepare(turn, reporter);
    turn.index = (turn.index + 1) % turn.count;
  }
  ranks.Wait();
}

}  // namespace

Motion SettleMotion(const FrameSource& source, std::span<const Sequence> sequences,
                    const OutputFolder& output, bool trusts_poses, Reporter& reporter,
                    const Ranks& ranks) {
  // Saving after each of many short sequences would take longer than finding their motion.
  constexpr std::size_t kFramesBetweenSaves = 500;
  ranks.Wait();
  std::map<std::string, SequenceMotion> earlier = EarlierMotions(output);
  Motion motion{trusts_poses};
  std::vector<OpenSequence> open;
  for (const Sequence& sequence : sequences) {
    if (sequence.frames.size() < 2) continue;
    std::string made_from = StampOfFrames(source, sequence.frames, fmt::to_string(trusts_poses));
    if (earlier.contains(made_from)) {
      motion.sequences[sequence.name] = std::move(earlier[made_from]);
    } else {
      open.emplace_back(&sequence, std::move(made_from));
    }
  }
  ShareLongOdometry(source, open, output, ranks, reporter);
  std::size_t unsaved = 0;
  for (std::size_t k = ranks.Global().index; k < open.size(); k += ranks.Global().count) {
    const auto& [sequence, made_from] = open[k];
    SequenceMotion& own = motion.sequences[sequence->name];
    own = FindMotion(source, *sequence, trusts_poses, LegsFolder(output), reporter);
    own.made_from = made_from;
    unsaved += own.frames.size();
    if (unsaved < kFramesBetweenSaves || !ranks.IsFirst()) continue;
    WriteFile(output.NextMotionPath(), FormatMotion(motion));
    unsaved = 0;
  }
  Motion all{trusts_poses};
  for (const std::string& text : ranks.Gather(FormatMotion(motion)))
    all.sequences.merge(ParseMotion(text, output.NextMotionPath()).sequences);
  if (!ranks.IsFirst()) return all;
  for (const auto& [name, own] : all.sequences) {
    if (!own.warning.empty()) reporter.Warn(own.warning);
    if (!own.note.empty()) reporter.Note(own.note);
  }
  all.sequences.empty() ? RemoveFile(output.NextMotionPath())
                        : WriteFile(output.NextMotionPath(), FormatMotion(all));
  fs::remove_all(LegsFolder(output));
  return all;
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
