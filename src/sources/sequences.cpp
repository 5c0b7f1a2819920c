#include "sources/sequences.hpp"

#include <algorithm>
#include <map>

#include "core/frame_id.hpp"
#include "core/spread.hpp"
#include "frustum/error.hpp"
#include "io/text.hpp"
#include "scan/scan_overlap.hpp"
#include "sources/folder/timeline.hpp"

namespace frustum {
namespace {

// For KITTI's layouts, whose frames have no moments of their own.
std::map<std::string, Moment> MomentsOfFolder(const FrameSource& source, Reporter& reporter) {
  const SourceFacts& facts = source.Facts();
  std::map<std::string, std::vector<std::string>> sequences;
  for (const std::string& id : source.Ids()) sequences[source.SequenceName(id)].push_back(id);
  std::map<std::string, Moment> moments;
  for (const auto& [name, ids] : sequences) {
    const auto part = std::ranges::find(facts.parts, name, &SourcePart::sequence);
    const bool has_own_folder = part != facts.parts.end() && !facts.is_one_scan;
    const auto is_number = [](const std::string& id) { return IsDigits(FrameOf(id)); };
    if (std::ranges::all_of(ids, is_number)) {
      reporter.Note("The frames are taken to be KITTI's, at 10 a second by their numbers");
      for (const std::string& id : ids)
        moments[id].seconds = ParseNumber(FrameOf(id)).value_or(0) / 10;
    } else {
      moments.merge(ReadTimeline(has_own_folder ? part->root : facts.root / name, ids, reporter));
    }
  }
  return moments;
}

}  // namespace

std::vector<Sequence> OrderInTime(const FrameSource& source, std::span<const std::string> ids,
                                  Reporter& reporter) {
  Remarks once(&reporter);
  std::map<std::string, Moment> moments;
  if (source.Facts().is_kitti) moments = MomentsOfFolder(source, once);
  std::map<std::string, std::vector<TimedFrame>> by_name;
  for (const std::string& id : ids) {
    if (!source.HasScan(id)) throw InputError(source.Facts().root, "has no scan " + Quoted(id));
    const std::optional<Moment> own = source.MomentOf(id);
    by_name[source.SequenceName(id)].push_back(
        {id, own ? *own : source.WithMotion(id, moments[id])});
  }
  std::vector<Sequence> sequences;
  for (auto& [name, frames] : by_name) {
    std::ranges::stable_sort(frames, IsNaturallyBefore, &TimedFrame::id);
    std::ranges::stable_sort(frames, {}, [](const TimedFrame& one) { return one.moment.seconds; });
    sequences.push_back({name, std::move(frames)});
  }
  return sequences;
}

void FollowMotion(Motion motion, FrameSource& source, std::span<Sequence> sequences) {
  source.UseMotion(std::move(motion));
  for (Sequence& sequence : sequences) {
    for (auto& [id, moment] : sequence.frames) moment = source.WithMotion(id, moment);
  }
}

bool IsContinuous(const FrameSource& source, const Sequence& sequence) {
  constexpr std::size_t kSampledPairs = 5;
  constexpr double kLongestStep = 1.5;
  // Recordings from 2 to 10 Hz measure 0.47 to 0.93, and scans of different streets 0.15 to 0.34.
  constexpr double kLeastOverlap = 0.4;
  const auto read = [&](const TimedFrame& timed) {
    return Frame{.cloud = source.ReadCloud(timed.id), .up = source.ReadRig(timed.id).up};
  };
  int vote = 0;
  for (const std::size_t k : SpreadEvenly(sequence.frames.size() - 1, kSampledPairs)) {
    const double step = sequence.frames[k + 1].moment.seconds - sequence.frames[k].moment.seconds;
    try {
      const bool follows =
          step <= kLongestStep && ScanOverlap(read(sequence.frames[k]),
                                              read(sequence.frames[k + 1]), step) >= kLeastOverlap;
      vote += follows ? 1 : -1;
    } catch (const InputError&) {
      continue;  // Labelling the frame will name the fault.
    }
  }
  return vote > 0;
}

}  // namespace frustum
