#include "run/journal.hpp"

#include <map>
#include <tuple>

#include <fmt/format.h>

#include "core/ordered_map.hpp"
#include "frustum/error.hpp"
#include "io/checksum.hpp"
#include "io/files.hpp"
#include "results/result_files.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = ".finished-";
constexpr std::size_t kMaxJournalBytes = std::size_t{8} << 30;

}  // namespace

Journal::Journal(fs::path out, const FrameSource& source, const Detector& detector,
                 std::string settings)
    : out_(std::move(out)), source_(source), detector_(detector), settings_(std::move(settings)) {}

std::string Journal::MadeFrom(const std::string& id) const {
  if (settings_.empty()) return {};
  return fmt::format("{:08x}{:08x}{:08x}", Checksum(settings_), Checksum(source_.Stamp(id)),
                     Checksum(detector_.Stamp(id)));
}

std::vector<SceneOutcome> Journal::ReadFinished(std::span<const std::string> ids,
                                                std::span<const std::string> classes) const {
  std::map<std::string, SceneOutcome> recorded;
  for (const fs::path& path : Paths()) {
    for (SceneOutcome& outcome : ParseOutcomes(ReadFile(path, kMaxJournalBytes))) {
      SceneOutcome& entry = recorded[outcome.id];
      entry = std::move(outcome);
    }
  }
  const OutputFolder folder = OutputFolder(out_).BeforeTracking();
  const ResultFiles results(folder);
  const auto check = [&](std::size_t i) -> SceneOutcome* {
    const auto found = recorded.find(ids[i]);
    if (found == recorded.end()) return nullptr;
    // A slip in an edit ends the run by its name, so that the person can mend it.
    if (results.HasEditedBoxes(ids[i])) folder.ReadObjects(source_.ReadBlankFrame(ids[i]), 0);
    try {
      SceneOutcome& outcome = found->second;
      const bool is_same = outcome.made_from == MadeFrom(ids[i]) && !detector_.LacksFiles(ids[i]);
      return is_same && results.CanKeep(outcome, source_, classes) ? &outcome : nullptr;
    } catch (const InputError&) {
      return nullptr;
    }
  };
  std::vector<SceneOutcome> finished;
  OrderedMap(ids.size(), check, [&](SceneOutcome* outcome) {
    if (outcome != nullptr) finished.push_back(std::move(*outcome));
  });
  return finished;
}

void Journal::Reset(std::span<const SceneOutcome> finished) const {
  std::string lines;
  for (const SceneOutcome& outcome : finished) lines += outcome.Format();
  if (!lines.empty()) WriteFile(PathOf(0), lines);
  for (const fs::path& path : Paths()) {
    if (lines.empty() || path != PathOf(0)) RemoveFile(path);
  }
}

void Journal::Append(int rank, const SceneOutcome& outcome) const {
  if (outcome.fault || outcome.made_from.empty()) return;
  // A scene that is missing here is only done again.
  std::ignore = AppendToFile(PathOf(rank), outcome.Format());
}

fs::path Journal::PathOf(int rank) const { return out_ / fmt::format("{}{}.jsonl", kPrefix, rank); }

std::vector<fs::path> Journal::Paths() const {
  std::vector<fs::path> paths;
  for (const fs::path& path : fs::directory_iterator(out_)) {
    if (path.filename().native().starts_with(kPrefix) && path.extension() == ".jsonl") {
      paths.push_back(path);
    }
  }
  return paths;
}

}  // namespace frustum
