#include "sources/label_finder.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/spread.hpp"
#include "io/ledger.hpp"
#include "io/text.hpp"
#include "sources/export_folders.hpp"
#include "sources/exported_scans.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

// As in data/SCENE/label, seen from an export's folder.
constexpr int kMostLabelDepth = 3;

// A name within a store, by the frame's id.
using LabelNames = std::map<std::string, std::string>;

// The path and the folders above it, the nearest first.
std::vector<fs::path> NearAncestors(const fs::path& path) {
  const fs::path whole = fs::weakly_canonical(fs::current_path() / path);
  std::vector<fs::path> places{whole.has_filename() ? whole : whole.parent_path()};
  while (std::ssize(places) <= kMostLabelDepth) places.push_back(places.back().parent_path());
  return places;
}

// By names that say which sequence they are of.
LabelNames MatchFullNames(const LabelStore& store, const FrameSource& source,
                          std::span<const std::string> ids) {
  const std::string own = NearAncestors(source.Facts().root)[0].filename();
  LabelNames names;
  for (const std::string& id : ids) {
    // The last is for a sequence that was exported with others, and is now opened alone.
    for (const std::string& name :
         {id, FileNameFor(id), FileNameFor(fmt::format("{}/{}", own, id))}) {
      if (store.Has(name)) names.emplace(id, name);
    }
  }
  return names;
}

// By the frames' names alone. Where sequences share those, a folder must have the name of one.
LabelNames MatchShortNames(const LabelStore& store, std::span<const std::string> ids) {
  std::map<std::string, LabelNames> by_sequence;
  std::map<std::string, std::string> owners;
  std::string clash;
  for (const std::string& id : ids) {
    const std::string name(FrameOf(id));
    if (name == id || !store.Has(name)) continue;
    by_sequence[std::string(SequenceOf(id))][id] = name;
    if (!owners.emplace(name, id).second) clash = fmt::format("{} or {}", owners[name], id);
  }
  for (const fs::path& place : NearAncestors(store.Path())) {
    if (by_sequence.contains(place.stem())) return by_sequence[place.stem()];
  }
  if (!clash.empty()) {
    throw InputError(store.Path(),
                     fmt::format("does not say which sequence its labels are for, such as {}: put "
                                 "them into a folder with the sequence's name",
                                 clash));
  }
  LabelNames names;
  for (auto& [sequence, own] : by_sequence) names.merge(own);
  return names;
}

// The export that the labels are part of. Empty for none, and if the source has the export's own
// copies of the scans.
fs::path FindExport(const LabelStore& store, const FrameSource& source) {
  const SourcePart& part = source.Facts().parts[0];
  const std::vector<fs::path> above_scans =
      NearAncestors(part.scans.empty() ? part.root : part.scans);
  for (const fs::path& place : NearAncestors(store.Path())) {
    if (std::error_code ignored; !fs::exists(ExportedScansPath(place), ignored)) continue;
    return std::ranges::count(above_scans, place) > 0 ? fs::path() : place;
  }
  return {};
}

void RequireExportedScans(const fs::path& folder, const LabelNames& names,
                          const FrameSource& source) {
  constexpr std::size_t kSampledFrames = 3;
  std::map<std::string, std::string> checksums;
  for (const auto& [id, checksum] : ReadExportedScans(folder))
    checksums[FileNameFor(id)] = checksum;
  std::vector<std::string> ids;
  for (const auto& [id, name] : names) {
    if (checksums.contains(name)) ids.push_back(id);
  }
  for (const std::string& id : SpreadEvenly(ids, kSampledFrames)) {
    try {
      if (ScanChecksum(source.ReadCloud(id)) == checksums[names.at(id)]) continue;
    } catch (const InputError&) {
      continue;  // Reading its frame will name the fault.
    }
    throw InputError(folder, fmt::format("has the labels of another recording: its frame {} was "
                                         "exported with another scan than {}",
                                         Quoted(names.at(id)), source.FilesOf(id).scan.string()));
  }
}

}  // namespace

const LabelStore& LabelFinder::Add(const fs::path& path, bool is_given, const FrameSource& source,
                                   std::span<const std::string> ids, Reporter& reporter) {
  const fs::path boxes = path / kExportFolders[1];
  const bool is_of_results = is_given && fs::is_directory(boxes);
  const LabelStore& store = stores_.emplace_back(is_of_results ? boxes : path, frame_);
  FramesByFolder exported;
  Search(store, is_given && !store.IsYolo() ? kMostLabelDepth : 0, source, ids, exported);
  if (is_of_results && fs::exists(ReviewedListPath(path))) {
    std::ranges::copy_if(ids, std::back_inserter(exported[path]),
                         [&](const std::string& id) { return places_.contains(id); });
  }
  for (const auto& [folder, own] : exported) JudgeReview(folder, own, source, reporter);
  return store;
}

// Where there is no sign of any review, the person may have found nothing to correct, or may have
// worked in a tool that saves all frames as one file.
void LabelFinder::JudgeReview(const fs::path& folder, std::span<const std::string> ids,
                              const FrameSource& source, Reporter& reporter) {
  const Ledger ledger(folder);
  const fs::path list = ReviewedListPath(folder);
  std::optional<Split> listed;
  if (fs::exists(list)) listed.emplace(list);
  std::size_t reviewed = 0;
  for (const std::string& id : ids) {
    Place& place = places_.at(id);
    const bool is_saved =
        !place.store->IsArchive() && fs::exists(ExportedScansPath(folder)) &&
        MayHoldWork(ledger.StateOf(fs::weakly_canonical(place.store->FileOf(place.name))));
    if (!is_saved && !(listed && listed->Claims(id, source.SequenceName(id)))) continue;
    place.review = LabelReview::kReviewed;
    ++reviewed;
  }
  if (reviewed == 0 && !listed) {
    reporter.Note(fmt::format("Nothing in {} says which scenes were reviewed, so all {} count",
                              folder.string(), ids.size()));
    return;
  }
  for (const std::string& id : ids) {
    if (Place& place = places_.at(id); place.review == LabelReview::kUnknown)
      place.review = LabelReview::kPassedOver;
  }
  if (reviewed == ids.size()) return;
  reporter.Note(
      fmt::format("Only the {} of {} scenes that were reviewed count as labels. If you have "
                  "checked others, list them in {}",
                  reviewed, ids.size(), list.string()));
}

const LabelFinder::Place* LabelFinder::Find(const std::string& id) const {
  const auto found = places_.find(id);
  return found == places_.end() ? nullptr : &found->second;
}

// A yaw is measured about the upward axis in both frames, so only the centres have to be turned.
std::vector<FrameObject> LabelFinder::Read(const Place& place, const Frame& frame) {
  std::vector<FrameObject> labels = place.store->ReadInLidarFrame(place.name, frame);
  if (place.level_from_lidar.empty()) return labels;
  Eigen::Matrix3d lidar_from_level = Eigen::Matrix3d::Identity();
  ForEachLine(place.level_from_lidar, [&](const TextLine& line) {
    if (line.words.size() != 9) line.Fail("expected the nine numbers of a rotation");
    for (int k = 0; k < 9; ++k) lidar_from_level(k) = line.Number(k, "a value of the rotation");
  });
  for (FrameObject& label : labels) label.box.center = lidar_from_level * label.box.center;
  return labels;
}

// Returns how many frames it has found labels for.
std::size_t LabelFinder::Search(const LabelStore& store, int depth, const FrameSource& source,
                                std::span<const std::string> ids, FramesByFolder& exported) {
  LabelNames names = MatchFullNames(store, source, ids);
  std::vector<std::string> rest;
  std::ranges::copy_if(ids, std::back_inserter(rest),
                       [&](const std::string& id) { return !names.contains(id); });
  names.merge(MatchShortNames(store, rest));
  const fs::path folder = names.empty() ? fs::path() : FindExport(store, source);
  if (!folder.empty()) RequireExportedScans(folder, names, source);
  for (const auto& [id, name] : names) {
    const fs::path turn = folder / "level_from_lidar" / (name + ".txt");
    const bool is_turned = !folder.empty() && fs::exists(turn);
    const auto [known, is_new] = places_.emplace(id, Place{&store, name, is_turned ? turn : ""});
    if (!folder.empty()) exported[folder].push_back(id);
    if (is_new) continue;
    throw InputError(store.Path(),
                     fmt::format("has labels for the frame {}, and so has {}: name one of them",
                                 Quoted(id), known->second.store->Path().string()));
  }
  std::size_t count = names.size();
  if ((count > 0 && !store.IsArchive()) || depth == 0 || !fs::is_directory(store.Path()))
    return count;
  for (const fs::directory_entry& entry : ListFolder(store.Path())) {
    // CVAT's corrections may lie beside the two zip files that it was given.
    const fs::path name = entry.path().filename();
    const bool is_correction =
        HasExtension(name, {".zip"}) && name != "task.zip" && name != "annotations.zip";
    const bool is_inner =
        entry.is_directory() && names.empty() && name != "level_from_lidar" && name != "ego_pose";
    if (!is_correction && !is_inner) continue;
    const std::size_t found =
        Search(stores_.emplace_back(entry, frame_), depth - 1, source, ids, exported);
    if (found == 0) stores_.pop_back();
    count += found;
  }
  return count;
}

InputError NoLabelsFor(const fs::path& path, const FrameSource& source) {
  if (std::error_code ignored; !fs::exists(path, ignored))
    return {path, "--label-dir names no file or folder"};
  const std::vector<std::string> ids = source.Ids();
  return {path, fmt::format("has no labels for any of the {} scenes, such as {}", ids.size(),
                            Quoted(ids.empty() ? "" : ids[0]))};
}

}  // namespace frustum
