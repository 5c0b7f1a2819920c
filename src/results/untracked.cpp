#include "results/untracked.hpp"

#include "frustum/error.hpp"
#include "io/files.hpp"
#include "results/result_files.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

void RemoveEmptyFolders(const fs::path& folder) {
  RemoveTemporaries(folder);
  for (const fs::directory_entry& entry : ListFolder(folder)) {
    if (entry.is_directory() && !entry.is_symlink()) RemoveEmptyFolders(entry.path());
  }
  std::error_code is_not_empty;
  fs::remove(folder, is_not_empty);
}

}  // namespace

void MoveForTracking(const OutputFolder& output, Reporter& reporter) {
  output.RefuseCorrected();
  if (output.IsTracked()) return;
  const OutputFolder untracked = output.Untracked();
  if (!untracked.IsMarked() && fs::exists(untracked.Root()) && !fs::is_empty(untracked.Root())) {
    throw Error(untracked.Root().string() +
                " holds files of your own, but tracking needs that name");
  }
  untracked.Mark();
  if (output.HasRun()) {
    output.Mark();
    ResultFiles(output).MoveTo(untracked, reporter);
  }
  WriteFile(output.TrackJournalPath(), "");
}

void RemoveTrackedResults(const OutputFolder& output, Reporter& reporter) {
  ResultFiles files(output);
  files.Discard(output.SummaryPath(), reporter);
  files.Discard(output.TracksPath(), reporter);
  files.Remove(output.ListIds(), reporter);
  WriteFile(output.TrackJournalPath(), "");
}

void PutBackUntracked(const OutputFolder& output, Reporter& reporter) {
  const OutputFolder untracked = output.Untracked();
  if (output.IsTracked()) RemoveTrackedResults(output, reporter);
  RemoveFile(output.TrackJournalPath());
  if (!untracked.IsMarked()) return;
  output.Mark();
  ResultFiles(untracked).MoveTo(output, reporter);
  untracked.Unmark();
  RemoveEmptyFolders(untracked.Root());
}

}  // namespace frustum
