#include "run/directory_runner.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include "core/classes.hpp"
#include "core/options.hpp"
#include "core/stopwatch.hpp"
#include "io/files.hpp"
#include "io/folder_lock.hpp"
#include "results/untracked.hpp"
#include "run/frame_stream.hpp"

namespace frustum {
namespace {

std::string StampOf(const RunOptions& options) {
  if (options.model_stamp.empty()) return {};
  const auto [min_score, nms_iou, completes] = options.assembly;
  const auto [pcd, ply, json, objects] = options.exports;
  return fmt::format("{} {} {} {} {} {} {} {} {} {}", options.model_stamp, min_score, nms_iou,
                     completes, options.classes, options.write_points, pcd, ply, json, objects);
}

// They would be scored as this run's.
void RefuseOtherResults(const OutputFolder& output, std::span<const std::string> ids) {
  const std::set<std::string_view> covered(ids.begin(), ids.end());
  for (const auto& [id, path] : output.ListResults()) {
    if (covered.contains(id)) continue;
    throw Error(
        fmt::format("{} is an earlier result for a scene that this run leaves out: choose another "
                    "--out, or remove the earlier results",
                    path.string()));
  }
}

bool CanRead(const FrameWork& work, const std::string& id) {
  try {
    work.detector.DetectAll(work.source.ReadFrame(id));
    return true;
  } catch (const InputError&) {
    return false;
  }
}

// Leaves only the results that are `finished`. Returns a mark for each scene: whether it is to do.
std::string ClearFolder(const FrameWork& work, std::span<const std::string> ids,
                        std::span<const SceneOutcome> finished) {
  std::set<std::string_view> kept;
  for (const SceneOutcome& outcome : finished) kept.insert(outcome.id);
  std::string marks;
  for (const std::string& id : ids) marks += kept.contains(id) ? '0' : '1';

  const OutputFolder whole(work.options.out);
  // A mistake that spoils every scene, such as a wrong flag, costs no earlier result.
  if (finished.empty() && whole.HasRun() &&
      std::ranges::none_of(ids, [&](const std::string& id) { return CanRead(work, id); })) {
    return marks;
  }
  work.options.is_for_tracking ? SetAsideForTracking(whole) : PutBackUntracked(whole);
  if (work.options.is_for_tracking && finished.size() < ids.size()) RemoveTrackedResults(whole);
  if (work.options.on_change) work.options.on_change();
  const OutputFolder output = work.options.Results();
  std::set<std::filesystem::path> folders{work.options.out};
  for (const std::string& id : ids) {
    if (kept.contains(id)) continue;
    output.Remove(id);
    for (const auto& path : output.PathsOf(id)) folders.insert(path.parent_path());
  }
  for (const std::filesystem::path& folder : folders) RemoveTemporaries(folder);
  work.journal.Reset(finished);
  return marks;
}

std::vector<std::string> OwnScenes(std::span<const std::string> ids, const std::string& marks,
                                   Part rank) {
  if (marks.size() != ids.size()) throw Error("the ranks do not see the same scenes");
  std::vector<std::string> own;
  int turn = 0;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (marks[i] == '1' && turn++ % rank.count == rank.index) own.push_back(ids[i]);
  }
  return own;
}

// Returns the outcomes' lines.
std::string RunScenes(const FrameWork& work, std::span<const std::string> ids, RunSummary& times,
                      Reporter& reporter) {
  constexpr std::string_view kTask = "Segmenting scenes";
  std::string lines;
  std::size_t done = 0;
  reporter.Progress(kTask, 0, ids.size(), "");
  StreamFrames(work, ids, times, [&](const SceneOutcome& outcome) {
    if (work.lock) work.lock->RequireInPlace();
    work.journal.Append(work.options.ranks->Global().index, outcome);
    lines += outcome.Format();
    if (outcome.fault) reporter.WarnSkipped({outcome.id, *outcome.fault});
    reporter.Progress(kTask, ++done, ids.size(), "");
  });
  return lines;
}

// On a shared file system this rank may not yet see the other ranks' files as they do.
void RequireUntouched(const FrameWork& work, std::span<const std::string> ids,
                      std::span<const SceneOutcome> outcomes) {
  if (work.lock) work.lock->RequireInPlace();
  if (work.options.ranks->Global().count > 1) return;
  const std::set<std::string_view> known(ids.begin(), ids.end());
  for (const SceneOutcome& outcome : outcomes) {
    // An id that is not UTF-8 has changed on its way through JSON.
    if (outcome.fault || !known.contains(outcome.id)) continue;
    if (outcome.files == work.journal.Files(outcome.id)) continue;
    throw Error(fmt::format("{}: the results of scene {} were removed or changed during the run",
                            work.options.out.string(), outcome.id));
  }
}

}  // namespace

RunSummary RunDirectory(const FrameReader& source, std::span<const std::string> ids,
                        const Detector& detector, const Segmenter& segmenter,
                        const RunOptions& options, Reporter& reporter) {
  options.assembly.Check();
  for (const std::string& name : options.classes) {
    RequireOption(FindClass(segmenter.Classes(), name).has_value(), "--classes", options.classes,
                  fmt::format("among the model's: {}", fmt::join(segmenter.Classes(), ", ")));
  }
  const Ranks& ranks = *options.ranks;
  const std::vector<std::string> stamps = ranks.Gather(StampOf(options));
  if (stamps[0] != StampOf(options))
    throw Error("the ranks differ in model, settings or precision");
  const Stopwatch watch;
  const Journal journal(options.out, options.Results(), source, detector, stamps[0]);
  std::optional<FolderLock> lock;
  const FrameWork work{source, detector, segmenter, options, journal, lock};
  std::vector<SceneOutcome> outcomes;
  std::string marks;
  if (ranks.IsFirst()) {
    lock.emplace(options.out);
    const OutputFolder whole(options.out);
    const OutputFolder earlier = whole.IsTracked() ? whole.Untracked() : whole;
    RefuseOtherResults(earlier, ids);
    if (options.on_start) options.on_start();
    if (!options.redo)
      outcomes = Journal(options.out, earlier, source, detector, stamps[0]).ReadFinished(ids);
    marks = ClearFolder(work, ids, outcomes);
  }
  if (!outcomes.empty()) {
    reporter.Note(fmt::format("Keeping {} of the {} scenes, which an earlier run finished",
                              outcomes.size(), ids.size()));
  }
  RunSummary summary{.min_score = options.assembly.min_score,
                     .classes = segmenter.Classes(),
                     .instances = std::vector<std::size_t>(segmenter.Classes().size()),
                     .kept = std::vector<std::size_t>(segmenter.Classes().size()),
                     .scenes_resumed = outcomes.size(),
                     .ranks = ranks.Global().count};
  const std::vector<std::string> own = OwnScenes(ids, ranks.Gather(marks)[0], ranks.Global());
  for (const std::string& lines : ranks.Gather(RunScenes(work, own, summary, reporter))) {
    std::ranges::move(ParseOutcomes(lines), std::back_inserter(outcomes));
  }
  std::ranges::sort(outcomes, {}, &SceneOutcome::id);
  for (const SceneOutcome& outcome : outcomes) outcome.AddTo(summary);
  if (summary.scenes == 0 && ranks.IsFirst()) {
    throw Error(fmt::format("none of the {} scenes could be read", ids.size()));
  }
  summary.seconds = watch.Seconds();
  if (!lock) return summary;
  RequireUntouched(work, ids, outcomes);
  if (options.on_finish) options.on_finish(summary);
  lock->RequireInPlace();
  return summary;
}

}  // namespace frustum
