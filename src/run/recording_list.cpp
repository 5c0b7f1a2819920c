#include "run/recording_list.hpp"

#include <algorithm>
#include <map>

#include <fmt/ranges.h>

#include "formats/cloud/scan_file.hpp"
#include "io/files.hpp"
#include "results/output_folder.hpp"
#include "run/bag_import.hpp"
#include "sources/bags.hpp"
#include "sources/export_folders.hpp"
#include "sources/folder/scene_layout.hpp"
#include "sources/folder/timeline.hpp"
#include "sources/nuscenes/nuscenes_source.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

bool HasEntry(const fs::path& folder, std::initializer_list<const char*> names) {
  std::error_code ignored;
  return std::ranges::any_of(names, [&](const char* one) { return exists(folder / one, ignored); });
}

bool HasRigFile(const fs::path& folder) {
  return HasEntry(folder, {"rig.toml", "rig.yaml", "rig.yml", "rig.json"});
}

bool IsScanFile(const fs::path& path) {
  return HasExtension(path, kScanExtensions) || HasExtension(path, {".npy", ".las"});
}

bool HasScanFile(const fs::path& folder) {
  std::error_code ignored;
  return std::ranges::any_of(fs::directory_iterator(folder, ignored), IsScanFile);
}

bool IsOfKitti(const fs::path& folder) {
  return HasEntry(folder, {"calib", "calib.txt", "calib_cam_to_cam.txt", "velodyne_points"});
}

// Without a rig file it has no camera, unless --rig makes it a sequence of a data set.
bool IsOwnDrive(const fs::path& folder, const SourceOptions& options) {
  if (!options.rig.empty()) return false;
  if (HasRigFile(folder)) return true;
  std::error_code ignored;
  return !IsOfKitti(folder) &&
         (HasScanFile(folder) || HasEntry(folder, {"lidar"}) ||
          std::ranges::any_of(fs::directory_iterator(folder, ignored), HasScanFile));
}

// By the names of its files and folders, whatever else it holds.
bool IsOneRecording(const fs::path& folder, const SourceOptions& options) {
  const auto holds_scans = [&](const fs::path& name) {
    return !name.empty() && HasScanFile(folder / name);
  };
  return HasRigFile(folder) || IsOfKitti(folder) || FindNuscenesTables(folder) ||
         HasEntry(folder, {"metadata.yaml", "times.txt", "poses.txt", "images", "labels",
                           "calibration", "calibs"}) ||
         !options.calib_dir.empty() || holds_scans(options.scan_dir) ||
         std::ranges::any_of(kScanFolders, holds_scans);
}

bool HoldsRecordings(const fs::path& results) {
  std::error_code ignored;
  return exists(OutputFolder(results).RecordingsFolder(), ignored);
}

// Results may lie in a drive's own folder.
bool IsOnlyResults(const fs::path& folder) {
  return HoldsRecordings(folder) ||
         ((OutputFolder(folder).IsMarked() || HasEntry(folder, {"summary.json"})) &&
          !HasEntry(folder, {"lidar"}) && !IsBag(folder));
}

// What a folder holds, one level down.
struct FolderContents {
  FolderContents(const fs::path& folder, const fs::path& out, const SourceOptions& options) {
    std::error_code ignored;
    for (const fs::path& path : ListFolder(folder)) {
      if (!fs::is_directory(path, ignored)) {
        if (IsBag(path)) bag_files.push_back(path);
        if (IsScanFile(path)) scans.push_back(path.filename());
      } else if (fs::equivalent(path, out, ignored) || IsOnlyResults(path) ||
                 IsExportFolder(path.filename().native())) {
        continue;
      } else if (IsBag(path) || HasEntry(path, {"metadata.yaml"}) || IsOwnDrive(path, options)) {
        recordings.push_back({path.filename(), {path}});
      } else {
        others.push_back(path.filename());
      }
    }
  }

  std::vector<ListedRecording> recordings;  // The folders that are drives or bags.
  std::vector<fs::path> bag_files;
  std::vector<std::string> scans;
  std::vector<std::string> others;  // Folders.
};

// Without the endings of its format, and without the number of its first part.
std::string NameOfBag(std::span<const fs::path> files) {
  std::string name = files[0].filename();
  for (const char* ending : {".bag", ".mcap", ".db3"}) name = name.substr(0, name.rfind(ending));
  const std::size_t bar = name.find_last_not_of("0123456789");
  const bool is_split = !files.back().filename().native().starts_with(name + '.');
  return is_split && bar > 0 && bar != std::string::npos && name[bar] == '_' ? name.substr(0, bar)
                                                                             : name;
}

void SeparateNames(std::vector<ListedRecording>& recordings) {
  std::map<std::string, int> uses{{"index.html", 1}, {"recordings.json", 1}};
  for (const ListedRecording& one : recordings) ++uses[one.name];
  for (ListedRecording& one : recordings) {
    if (uses[one.name] > 1) one.name = one.paths[0].filename();
  }
  std::ranges::sort(recordings, IsNaturallyBefore, &ListedRecording::name);
}

}  // namespace

std::vector<ListedRecording> ListRecordings(const fs::path& folder, const fs::path& out,
                                            const SourceOptions& options, Reporter& reporter) {
  if (std::error_code ignored;
      !fs::is_directory(folder, ignored) || IsOneRecording(folder, options))
    return {};
  auto [recordings, bag_files, scans, others] = FolderContents(folder, out, options);
  // A few clouds among recordings, such as a map, are strays. More are a recording themselves.
  if (scans.size() > recordings.size() + bag_files.size()) {
    for (const ListedRecording& one : recordings) bag_files.push_back(one.paths[0]);
    if (!bag_files.empty()) {
      reporter.Warn(fmt::format(
          "{} is taken for one recording, since it has scans of its own. So {} is left out",
          folder.string(), bag_files[0].string()));
    }
    return {};
  }
  // Where the folder itself could not be opened as its one recording.
  const bool takes_one = HoldsRecordings(out) || !scans.empty() ||
                         (recordings.size() == 1 && IsBag(recordings[0].paths[0]));
  for (const auto& files : bag_files.size() > 1 ? GroupBagFiles(folder)
                                                : std::vector<std::vector<fs::path>>{bag_files}) {
    if (!files.empty()) recordings.push_back({NameOfBag(files), files});
  }
  if (recordings.size() < (takes_one ? 1 : 2)) return {};
  others.insert(others.end(), scans.begin(), scans.end());
  if (!others.empty()) {
    reporter.Warn(fmt::format("these are neither drives nor bags, and are left out: {}",
                              fmt::join(others, ", ")));
  }
  SeparateNames(recordings);
  return recordings;
}

}  // namespace frustum
