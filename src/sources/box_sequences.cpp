#include "sources/box_sequences.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/frame_id.hpp"
#include "formats/kitti/kitti_labels.hpp"
#include "frustum/error.hpp"
#include "io/text.hpp"
#include "sources/label_source.hpp"
#include "sources/scene_files.hpp"
#include "sources/split.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

void CheckFrameNumber(double number, const fs::path& path) {
  if (number >= 0 && number < kMaxSequenceFrames) return;
  throw InputError(path, fmt::format("has the frame {}, but frames must be numbered from 0 to {}",
                                     number, kMaxSequenceFrames - 1));
}

void ReadFrames(BoxSequence& sequence) {
  if (!fs::is_directory(sequence.origin)) {
    sequence.frames = ReadTrackingLabels(sequence.origin);
    for (const auto& [frame, labels] : sequence.frames) CheckFrameNumber(frame, sequence.origin);
    return;
  }
  const SceneFiles files(sequence.origin, {".txt"}, /*with_sequences=*/false);
  for (const std::string& id : files.Ids()) {
    if (!IsDigits(id)) throw InputError(files.PathOf(id), "its name must be its frame's number");
    const double number = ParseNumber(id).value_or(-1);
    CheckFrameNumber(number, files.PathOf(id));
    sequence.frames[static_cast<int>(number)] = ReadKittiLabels(files.PathOf(id));
  }
}

// With no frames yet.
std::vector<BoxSequence> ListSequences(const fs::path& path) {
  if (!fs::is_directory(path)) return {{path.stem(), path}};
  const SceneFiles files(path, {".txt"});
  const bool has_a_file_each = HoldsTrackingFiles(path);
  std::map<std::string, fs::path> origins;
  for (const std::string& id : files.Ids()) {
    const std::string folder(SequenceOf(id));
    if (has_a_file_each) {
      if (folder.empty()) origins[id] = files.PathOf(id);
    } else {
      origins[folder.empty() ? fs::canonical(path).filename().string() : folder] = path / folder;
    }
  }
  if (origins.empty()) throw InputError(path, "has no .txt files of boxes");
  std::vector<BoxSequence> sequences;
  sequences.reserve(origins.size());
  for (const auto& [name, origin] : origins) sequences.push_back({name, origin});
  return sequences;
}

}  // namespace

bool HoldsTrackingFiles(const fs::path& folder) {
  constexpr std::size_t kProbed = 64;
  const SceneFiles files(folder, {".txt"}, /*with_sequences=*/false);
  std::vector<std::string> ids = files.Ids();
  ids.resize(std::min(ids.size(), kProbed));
  return std::ranges::any_of(
      ids, [&](const std::string& id) { return IsTrackingFile(files.PathOf(id)); });
}

std::vector<BoxSequence> ReadBoxSequences(const fs::path& path,
                                          const std::optional<fs::path>& split) {
  std::vector<BoxSequence> sequences = ListSequences(path);
  if (split) {
    Split wanted(*split);
    std::erase_if(sequences, [&](const BoxSequence& one) { return !wanted.Claims(one.name); });
    if (const std::vector<SkippedScene> absent = wanted.Unmatched(); !absent.empty()) {
      throw InputError(path, fmt::format("lacks the sequence {}, which {} names",
                                         Quoted(absent[0].id), split->string()));
    }
  }
  for (BoxSequence& sequence : sequences) ReadFrames(sequence);
  return sequences;
}

}  // namespace frustum
