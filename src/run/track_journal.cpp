#include "run/track_journal.hpp"

#include <set>
#include <utility>

#include "io/files.hpp"
#include "results/result_files.hpp"

namespace frustum::tracking {

TrackJournal::TrackJournal(OutputFolder output, std::string made_from)
    : output_(std::move(output)), made_from_(std::move(made_from)) {
  for (SceneOutcome& outcome : ParseOutcomes(ReadFile(output_.TrackJournalPath(), SIZE_MAX))) {
    SceneOutcome& entry = recorded_[outcome.id];
    entry = std::move(outcome);
  }
}

void TrackJournal::ClearStale(const FrameSource& source, std::span<const std::string> classes,
                              bool redo, Reporter& reporter) {
  ResultFiles files(output_);
  // CanKeep() changes the outcome, which GCC 12.2's std::erase_if does not allow.
  for (auto& [id, outcome] : std::exchange(recorded_, {})) {
    if (!redo && outcome.made_from == made_from_ && files.CanKeep(outcome, source, classes))
      recorded_[id] = std::move(outcome);
  }
  std::set<std::string> ids;
  for (const OutputFolder& folder : {output_, output_.Untracked()}) {
    for (const std::string& id : folder.ListIds()) {
      if (!recorded_.contains(id)) ids.insert(id);
    }
  }
  const std::vector<std::string> stale(ids.begin(), ids.end());
  if (!redo) files.RefuseEdits(stale);
  files.Discard(output_.SummaryPath(), reporter);
  files.Discard(output_.TracksPath(), reporter);
  files.Remove(stale, reporter);
  std::string lines;
  for (const auto& [id, outcome] : recorded_) lines += outcome.Format();
  WriteFile(output_.TrackJournalPath(), lines);
}

const SceneOutcome* TrackJournal::Finished(const std::string& id) const {
  const auto found = recorded_.find(id);
  return found == recorded_.end() ? nullptr : &found->second;
}

void TrackJournal::Append(SceneOutcome outcome) const {
  outcome.made_from = made_from_;

  // A frame that is missing here is only written again.
  std::ignore = AppendToFile(output_.TrackJournalPath(), outcome.Format());
}

}  // namespace frustum::tracking
