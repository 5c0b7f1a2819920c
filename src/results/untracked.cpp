#include "results/untracked.hpp"

#include "frustum/error.hpp"
#include "io/files.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

// The file by which a frame is listed goes last, so that a frame that is half moved is found again.
void MoveResults(const OutputFolder& from, const OutputFolder& to) {
  const auto move = [](const fs::path& source, const fs::path& target) {
    if (!fs::exists(source)) return;
    CreateFolder(target.parent_path());
    RenameFile(source, target);
  };
  for (const std::string& id : from.ListIds()) {
    const std::array sources = from.PathsOf(id);
    const std::array targets = to.PathsOf(id);
    for (std::size_t k = sources.size(); k-- > 0;) move(sources.at(k), targets.at(k));
  }
  move(from.SummaryPath(), to.SummaryPath());
}

void RemoveEmptyFolders(const fs::path& folder) {
  RemoveTemporaries(folder);
  for (const fs::directory_entry& entry : ListFolder(folder)) {
    if (entry.is_directory() && !entry.is_symlink()) RemoveEmptyFolders(entry.path());
  }
  std::error_code is_not_empty;
  fs::remove(folder, is_not_empty);
}

}  // namespace

void SetAsideForTracking(const OutputFolder& output) {
  if (output.IsTracked()) return;
  const OutputFolder untracked = output.Untracked();
  if (!untracked.IsMarked() && fs::exists(untracked.Root()) && !fs::is_empty(untracked.Root())) {
    throw Error(untracked.Root().string() +
                " holds files of your own, but tracking needs that name");
  }
  untracked.Mark();
  if (output.HasRun()) {
    output.Mark();
    MoveResults(output, untracked);
  }
  WriteFile(output.TrackJournalPath(), "");
}

void RemoveTrackedResults(const OutputFolder& output) {
  RemoveFile(output.SummaryPath());
  for (const std::string& id : output.ListIds()) output.Remove(id);
  WriteFile(output.TrackJournalPath(), "");
}

void PutBackUntracked(const OutputFolder& output) {
  const OutputFolder untracked = output.Untracked();
  if (output.IsTracked()) RemoveTrackedResults(output);
  RemoveFile(output.TrackJournalPath());
  if (!untracked.IsMarked()) return;
  output.Mark();
  MoveResults(untracked, output);
  untracked.Unmark();
  RemoveEmptyFolders(untracked.Root());
}

}  // namespace frustum
