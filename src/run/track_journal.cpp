#include "run/track_journal.hpp"

#include <set>

#include <fmt/format.h>

#include "frustum/error.hpp"
#include "io/files.hpp"

namespace frustum::tracking {

TrackJournal::TrackJournal(OutputFolder output, std::string made_from)
    : output_(std::move(output)), made_from_(std::move(made_from)) {
  for (SceneOutcome& outcome : ParseOutcomes(ReadFile(output_.TrackJournalPath(), SIZE_MAX))) {
    SceneOutcome& entry = recorded_[outcome.id];
    entry = std::move(outcome);
  }
}

void TrackJournal::RefuseEdits() const {
  for (const auto& [id, outcome] : recorded_) {
    if (!output_.WasEdited(id, outcome.files)) continue;
    throw Error(fmt::format(
        "{} was edited after tracking: make your changes in {} instead, or drop them with --redo",
        output_.LidarBoxesPath(id).string(), output_.Untracked().LidarBoxesPath(id).string()));
  }
}

void TrackJournal::ClearStale(bool clears_all) {
  std::erase_if(recorded_, [&](const auto& entry) {
    const auto& [id, outcome] = entry;
    return clears_all || outcome.made_from != made_from_ || outcome.files != output_.StampOf(id);
  });
  RemoveFile(output_.SummaryPath());
  std::set<std::filesystem::path> folders{output_.Root()};
  for (const std::string& id : output_.ListIds()) {
    if (!recorded_.contains(id)) output_.Remove(id);
  }
  for (const std::string& id : output_.Untracked().ListIds()) {
    for (const auto& path : output_.PathsOf(id)) folders.insert(path.parent_path());
  }
  for (const std::filesystem::path& folder : folders) RemoveTemporaries(folder);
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
  outcome.files = output_.StampOf(outcome.id);
  // A frame that is missing here is only written again.
  std::ignore = AppendToFile(output_.TrackJournalPath(), outcome.Format());
}

}  // namespace frustum::tracking
