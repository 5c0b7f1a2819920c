#include "run/directory_runner.hpp"

#include <algorithm>
#include <set>

#include "core/stopwatch.hpp"
#include "io/files.hpp"
#include "report/run_report.hpp"
#include "results/untracked.hpp"
#include "run/frame_stream.hpp"

namespace frustum {
namespace {

// Empty if the labeller has none.
std::string SettingsOf(const FrameWork& work) {
  const std::string model = work.labeller.Stamp();
  const auto [pcd, ply, objects] = work.exports;
  return model.empty() ? ""
                       : fmt::format("{} {} {} {} {}", model, work.write_points, pcd, ply, objects);
}

bool CanRead(const FrameWork& work, const std::string& id) {
  try {
    work.detector.DetectAll(ReadForLabelling(work, id));
    return true;
  } catch (const InputError&) {
    return false;
  }
}

// Leaves only the results that are `finished`. Returns a mark for each scene: whether it is to do.
std::string ClearFolder(const FrameWork& work, const Journal& journal,
                        std::span<const std::string> ids, std::span<const SceneOutcome> finished) {
  std::set<std::string_view> kept;
  for (const SceneOutcome& outcome : finished) kept.insert(outcome.id);
  std::string marks;
  for (const std::string& id : ids) marks += kept.contains(id) ? '0' : '1';

  const OutputFolder whole(work.out);
  // A mistake that spoils every scene, such as a wrong flag, costs no earlier result.
  if (finished.empty() && whole.HasRun() &&
      std::ranges::none_of(ids, [&](const std::string& id) { return CanRead(work, id); })) {
    return marks;
  }
  work.is_for_tracking ? SetAsideForTracking(whole) : PutBackUntracked(whole);
  if (work.is_for_tracking && finished.size() < ids.size()) RemoveTrackedResults(whole);
  const OutputFolder output = work.Results();
  RemoveFile(whole.SummaryPath());
  RemoveFile(output.SummaryPath());
  if (IsRunReport(whole.ReportPath())) RemoveFile(whole.ReportPath());
  std::set<std::filesystem::path> folders{work.out};
  for (const std::string& id : ids) {
    if (kept.contains(id)) continue;
    output.Remove(id);
    for (const auto& path : output.PathsOf(id)) folders.insert(path.parent_path());
  }
  for (const std::filesystem::path& folder : folders) RemoveTemporaries(folder);
  journal.Reset(finished);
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
std::string RunScenes(const FrameWork& work, const Journal& journal,
                      std::span<const std::string> ids, RunSummary& times, Reporter& reporter) {
  constexpr std::string_view kTask = "Segmenting scenes";
  std::string lines;
  std::size_t done = 0;
  reporter.Progress(kTask, 0, ids.size(), "");
  StreamFrames(work, journal, ids, times, [&](const SceneOutcome& outcome) {
    if (work.lock != nullptr) work.lock->RequireInPlace();
    journal.Append(work.ranks->Global().index, outcome);
    lines += outcome.Format();
    if (outcome.fault) reporter.WarnSkipped({outcome.id, *outcome.fault});
    reporter.Progress(kTask, ++done, ids.size(), "");
  });
  return lines;
}

// On a shared file system this rank may not yet see the other ranks' files as they do.
void RequireUntouched(const FrameWork& work, std::span<const std::string> ids,
                      std::span<const SceneOutcome> outcomes) {
  if (work.lock != nullptr) work.lock->RequireInPlace();
  if (work.ranks->Global().count > 1) return;
  const std::set<std::string_view> known(ids.begin(), ids.end());
  for (const SceneOutcome& outcome : outcomes) {
    // An id that is not UTF-8 has changed on its way through JSON.
    if (outcome.fault || !known.contains(outcome.id)) continue;
    if (outcome.files == work.Results().StampOf(outcome.id)) continue;
    throw Error(fmt::format("{}: the results of scene {} were removed or changed during the run",
                            work.out.string(), outcome.id));
  }
}

}  // namespace

RunSummary RunDirectory(const FrameWork& work, std::span<const std::string> ids,
                        Reporter& reporter) {
  const Ranks& ranks = *work.ranks;
  const std::string settings = SettingsOf(work);
  if (ranks.Gather(settings)[0] != settings)
    throw Error("the ranks differ in model, settings or precision");
  const Stopwatch watch;
  const Journal journal(work.out, work.source, work.detector, settings);
  std::vector<SceneOutcome> outcomes;
  std::string marks;
  if (ranks.IsFirst()) {
    if (!work.redo) outcomes = journal.ReadFinished(ids);
    marks = ClearFolder(work, journal, ids, outcomes);
  }
  if (!outcomes.empty()) {
    reporter.Note(fmt::format("Keeping {} of the {} scenes, which an earlier run finished",
                              outcomes.size(), ids.size()));
  }
  const std::vector<std::string>& classes = work.labeller.GetSegmenter().Classes();
  RunSummary summary{.min_score = work.labeller.Options().min_score,
                     .classes = classes,
                     .instances = std::vector<std::size_t>(classes.size()),
                     .kept = std::vector<std::size_t>(classes.size()),
                     .scenes_resumed = outcomes.size(),
                     .ranks = ranks.Global().count};
  const std::vector<std::string> own = OwnScenes(ids, ranks.Gather(marks)[0], ranks.Global());
  for (const std::string& lines : ranks.Gather(RunScenes(work, journal, own, summary, reporter))) {
    std::ranges::move(ParseOutcomes(lines), std::back_inserter(outcomes));
  }
  std::ranges::sort(outcomes, {}, &SceneOutcome::id);
  for (const SceneOutcome& outcome : outcomes) outcome.AddTo(summary);
  if (summary.scenes == 0 && ranks.IsFirst()) {
    throw Error(fmt::format("none of the {} scenes could be read", ids.size()));
  }
  summary.seconds = watch.Seconds();
  if (ranks.IsFirst()) RequireUntouched(work, ids, outcomes);
  return summary;
}

}  // namespace frustum
