#include "run/directory_runner.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/stopwatch.hpp"
#include "io/files.hpp"
#include "report/run_report.hpp"
#include "results/result_files.hpp"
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

// Leaves only the results that are `finished`. `others` are the scenes to do.
void ClearFolder(const FrameWork& work, const Journal& journal,
                 std::span<const SceneOutcome> finished, std::span<const std::string> others,
                 Reporter& reporter) {
  const OutputFolder whole(work.out);
  const bool keeps_tracked = whole.IsTracked() && work.is_for_tracking && others.empty();
  if (!work.redo) {
    ResultFiles(whole.BeforeTracking()).RefuseEdits(others);
    if (whole.IsTracked() && !keeps_tracked) ResultFiles(whole).RefuseEdits(whole.ListIds());
  }
  // A mistake that spoils every scene, such as a wrong flag, costs no earlier result.
  if (finished.empty() && whole.HasRun() &&
      std::ranges::none_of(others, [&](const std::string& id) { return CanRead(work, id); })) {
    return;
  }
  journal.Reset(finished);
  if (!keeps_tracked) {
    DiscardRunReport(whole, reporter);
    if (whole.IsTracked()) RemoveTrackedResults(whole, reporter);
    work.is_for_tracking ? MoveForTracking(whole, reporter) : PutBackUntracked(whole, reporter);
  }
  ResultFiles results(work.Results());
  if (!others.empty()) results.Discard(work.Results().SummaryPath(), reporter);
  results.Remove(others, reporter);
  RemoveTemporaries(work.out);
}

// Fills `finished`, and returns a mark for each scene: whether it is to do.
std::string PlanWork(const FrameWork& work, const Journal& journal,
                     std::span<const std::string> ids, std::vector<SceneOutcome>& finished,
                     Reporter& reporter) {
  // A killed run may have left the results half moved.
  if (const OutputFolder whole(work.out); whole.Untracked().IsMarked())
    MoveForTracking(whole, reporter);
  if (!work.redo) finished = journal.ReadFinished(ids, work.labeller.GetSegmenter().Classes());
  std::set<std::string_view> kept;
  for (const SceneOutcome& outcome : finished) kept.insert(outcome.id);
  std::string marks;
  std::vector<std::string> others;
  for (const std::string& id : ids) {
    marks += kept.contains(id) ? '0' : '1';
    if (!kept.contains(id)) others.push_back(id);
  }
  ClearFolder(work, journal, finished, others, reporter);
  return marks;
}

std::vector<std::string> OwnScenes(const FrameWork& work, std::span<const std::string> ids,
                                   const std::string& marks) {
  if (marks.size() != ids.size()) throw Error("the ranks do not see the same scenes");
  const Part rank = work.ranks->Global();
  std::vector<std::string> own;
  std::map<std::string, int> turns;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (marks[i] != '1') continue;
    const int turn = turns.emplace(work.detector.GroupOf(ids[i]), turns.size()).first->second;
    if (turn % rank.count == rank.index) own.push_back(ids[i]);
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
  const ResultFiles results(work.Results());
  for (const SceneOutcome& outcome : outcomes) {
    // An id that is not UTF-8 has changed on its way through JSON.
    if (outcome.fault || !known.contains(outcome.id)) continue;
    if (outcome.files == results.Stamp(outcome.id)) continue;
    throw Error(fmt::format("{}: the results of scene {} were removed during the run",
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
  if (ranks.IsFirst()) marks = PlanWork(work, journal, ids, outcomes, reporter);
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
  const std::vector<std::string> own = OwnScenes(work, ids, ranks.Gather(marks)[0]);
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
