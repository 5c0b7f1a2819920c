#include "sources/folder/scene_layout.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/kitti/kitti_calibration.hpp"
#include "frustum/error.hpp"
#include "io/files.hpp"
#include "sources/export_folders.hpp"
#include "sources/folder/kitti_layout.hpp"
#include "sources/folder/scan_list.hpp"
#include "sources/text_format.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;
using Calibrated = Recording::Calibrated;

// As in dataset/sequences/00, seen from the folder above `dataset`.
constexpr int kMostDepth = 3;

bool IsFolder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

fs::path ParentOf(const fs::path& folder) {
  return (fs::absolute(folder) / "").lexically_normal().parent_path().parent_path();
}

using FileKind = std::function<bool(const fs::path&)>;

FileKind WithExtension(Extensions extensions) {
  return [extensions](const fs::path& path) { return HasExtension(path, extensions); };
}

// The first file of a kind in `folder` itself. Empty for none.
fs::path FindFile(const fs::path& folder, const FileKind& is_wanted) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const fs::path& path = entry->path();
    if (!path.filename().native().starts_with('.') && is_wanted(path)) return path;
  }
  return {};
}

fs::path FindTextFile(const fs::path& folder) {
  return FindFile(folder, [](const fs::path& path) { return LowerExtension(path) == ".txt"; });
}

std::vector<fs::path> Subfolders(const fs::path& folder) {
  std::vector<fs::path> folders;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.starts_with('.') || IsExportFolder(name)) continue;
    if (std::error_code ignored; entry->is_directory(ignored)) folders.push_back(entry->path());
  }
  std::ranges::sort(folders);
  return folders;
}

// Where no usual name fits: the only subfolder that holds such files, or else `root` if it does.
// Returns the subfolders if there are several.
std::vector<fs::path> FindByContent(const fs::path& root, const FileKind& kind, bool prefers_root,
                                    fs::path& folder) {
  if (IsFolder(folder)) return {};
  const bool is_in_root = !FindFile(root, kind).empty();
  std::vector<fs::path> holders =
      is_in_root && prefers_root ? std::vector<fs::path>() : Subfolders(root);
  std::erase_if(holders, [&](const fs::path& one) { return FindFile(one, kind).empty(); });
  if (holders.size() > 1) return holders;
  if (!holders.empty() || is_in_root) folder = holders.empty() ? root : holders[0];
  return {};
}

void FindCalibration(const SourceOptions& options, Recording& recording) {
  const auto take = [&](Calibrated calibrated, const fs::path& path) {
    if (std::error_code ignored;
        recording.calibrated == Calibrated::kNot && fs::exists(path, ignored)) {
      recording.calibrated = calibrated;
      recording.calibration = path;
    }
  };
  const fs::path& root = recording.root;
  if (!options.rig.empty()) {
    recording.calibration = options.rig;
    recording.calibrated =
        IsKittiCalibration(options.rig) ? Calibrated::kByKittiFile : Calibrated::kByRig;
    return;
  }
  const fs::path folder = Subfolder(root, options.calib_dir, {"calib", "calibration", "calibs"});
  take(Calibrated::kByKittiFile, folder / kRawCalibration);
  // A plain folder may keep the files that its rig file names in such a folder.
  const bool has_rig = fs::exists(root / "rig.toml");
  const bool is_for_rig =
      has_rig && options.calib_dir.empty() &&
      (folder.filename() != "calib" || !IsKittiCalibration(FindTextFile(folder)));
  if (IsFolder(folder) && !is_for_rig) take(Calibrated::kByScene, folder);
  // The simulator leaves its rig file beside a set that has its own calibrations.
  if (!options.calib_dir.empty() || IsFolder(root / "training" / "calib")) return;
  if (!has_rig || IsKittiCalibration(root / "calib.txt"))
    take(Calibrated::kByKittiFile, root / "calib.txt");
  for (const fs::path& place : {root, ParentOf(root)}) {
    take(Calibrated::kByKittiFile, place / kRawCalibration);
    for (const char* name : {"rig.toml", "rig.yaml", "rig.yml", "rig.json"}) {
      take(Calibrated::kByRig, place / name);
    }
  }
}

// A Waymo export has no camera that KITTI's names would tell, but has a folder `image_0`.
int CameraOf(const Recording& recording) {
  if (recording.calibrated != Calibrated::kByScene) return 2;
  if (!IsFolder(recording.root / "image_0") && !IsFolder(recording.root / "label_0")) return 2;
  try {
    return DefaultCamera(FindTextFile(recording.calibration));
  } catch (const InputError&) {
    return 2;  // Reading its scene will name the fault.
  }
}

Recording Inspect(const fs::path& root, const SourceOptions& given) {
  const SourceOptions options = given.Anchored(root);
  Recording recording{.root = root, .camera = options.camera};
  FindCalibration(options, recording);
  const int camera = options.camera.value_or(CameraOf(recording));
  const auto named = [&](std::string_view pattern) {
    return fmt::format(fmt::runtime(pattern), camera);
  };
  recording.scans = Subfolder(root, options.scan_dir, kScanFolders);
  recording.images = Subfolder(root, options.image_dir,
                               {named("image_{}").c_str(), named("image_{:02}/data").c_str(),
                                named("image_{:02}").c_str(), "images", "image", "camera"});
  recording.labels =
      Subfolder(root, options.label_dir,
                {named("label_{}").c_str(), named("label_{:02}").c_str(), "labels", "label"});
  if (recording.calibrated == Calibrated::kNot) return recording;
  if (recording.calibrated == Calibrated::kByRig && options.label_dir.empty() &&
      !IsFolder(recording.labels)) {
    recording.labels = root / "labels";
  }

  if (options.scan_dir.empty() &&
      FindByContent(root, WithExtension(kScanExtensions), true, recording.scans).empty()) {
    FindByContent(root, IsOtherScan, false, recording.scans);
  }
  const bool is_flat = recording.scans == root;
  if (options.image_dir.empty() && (recording.calibrated == Calibrated::kByRig || is_flat)) {
    recording.image_choices =
        FindByContent(root, WithExtension(kImageExtensions), is_flat, recording.images);
  }
  return recording;
}

// Takes a recording with no calibration for a drive with no camera, if it has scans. KITTI's labels
// are in a camera's frame, so a recording that needs those is none.
bool BecomeCameraless(Recording& recording, const SourceOptions& options, Needs needs) {
  if (recording.calibrated != Calibrated::kNot || !options.calib_dir.empty()) return false;
  Recording drive = recording;
  if (options.scan_dir.empty() &&
      FindByContent(drive.root, WithExtension(kScanExtensions), true, drive.scans).empty()) {
    FindByContent(drive.root, IsOtherScan, true, drive.scans);
  }
  const SceneFiles text_labels(drive.labels, {".txt"});
  if (!IsFolder(drive.scans) ||
      (needs != Needs::kScans && !options.label_frame && !text_labels.Ids().empty() &&
       ProbeFolder(text_labels) == TextFormat::kKitti))
    return false;
  if (options.label_dir.empty() && !IsFolder(drive.labels)) drive.labels = drive.root / "labels";
  drive.calibrated = Calibrated::kNoCamera;
  recording = std::move(drive);
  return true;
}

// What is needed and not there, each with the flag that names another.
std::vector<std::string> Missing(const Recording& recording, Needs needs) {
  std::vector<std::string> missing;
  const auto require = [&](const fs::path& folder, std::string_view flag) {
    if (IsFolder(folder)) return;
    const fs::path inside = folder.lexically_relative(recording.root);
    const fs::path name = inside.empty() || *inside.begin() == ".." ? folder : inside;
    missing.push_back(fmt::format("the folder {} (or {})", name.string(), flag));
  };
  if (needs != Needs::kLabels) {
    const bool is_calibrated = recording.calibrated != Calibrated::kNot;
    if (is_calibrated || FindFile(recording.root, WithExtension(kScanExtensions)).empty()) {
      require(recording.scans, "--scan-dir");
    }
    if (!is_calibrated) {
      missing.emplace_back("the folder calib (or --calib-dir) or a rig.toml (or --rig)");
    }
  }
  const bool is_one_file =
      HasExtension(recording.labels, {".zip", ".json"}) && fs::exists(recording.labels);
  if (needs != Needs::kScans && !is_one_file) require(recording.labels, "--label-dir");
  return missing;
}

[[noreturn]] void FailToFind(const Recording& nearest, Needs needs) {
  std::vector<std::string> found;
  for (const fs::directory_entry& entry : ListFolder(nearest.root)) {
    found.push_back(entry.path().filename().string());
  }
  if (found.size() > 8) {
    found.resize(8);
    found.emplace_back("...");
  }
  throw InputError(
      nearest.root,
      fmt::format("needs {}, but holds {}", fmt::join(Missing(nearest, needs), " and "),
                  found.empty() ? "nothing" : fmt::to_string(fmt::join(found, ", "))));
}

// Those of the shallowest level that has any. `nearest` becomes the one that lacks least.
std::vector<Recording> FindBelow(const fs::path& folder, const SourceOptions& options, Needs needs,
                                 Recording& nearest) {
  std::vector<fs::path> parents{folder};
  std::vector<Recording> found;
  for (int depth = 1; depth <= kMostDepth && found.empty(); ++depth) {
    for (const fs::path& parent : std::exchange(parents, {})) {
      for (const fs::path& root : Subfolders(parent)) {
        const Recording recording = Inspect(root, options);
        const std::size_t lacks = Missing(recording, needs).size();
        if (lacks == 0 && (depth == 1 || recording.calibrated == Calibrated::kByKittiFile)) {
          found.push_back(recording);
        }
        if (lacks > 0 && lacks < Missing(nearest, needs).size()) nearest = recording;
        parents.push_back(root);
      }
    }
  }
  return found;
}

// A whole data set, as opposed to a drive or a sequence of one.
bool IsSet(const Recording& recording) {
  const fs::path name = recording.root.filename();
  return recording.calibrated == Calibrated::kByScene || recording.calibrated == Calibrated::kNot ||
         name == "training" || name == "testing";
}

void NameSequences(std::vector<Recording>& recordings) {
  std::map<std::string, fs::path> roots;
  for (Recording& recording : recordings) {
    recording.sequence = recording.root.filename();
    if (!roots.emplace(recording.sequence, recording.root).second) {
      throw InputError(recording.root, "is a second sequence of this name, beside " +
                                           roots[recording.sequence].string());
    }
  }
}

}  // namespace

SceneLayout FindLayout(const fs::path& folder, const SourceOptions& options, Needs needs) {
  Recording nearest = Inspect(folder, options);
  // Labels from elsewhere say nothing of where the scenes are, so the scans do if there are any.
  if (Recording unused = nearest;
      needs == Needs::kLabels && !options.label_dir.empty() && !IsFolder(nearest.scans) &&
      !FindBelow(folder, options, Needs::kScansAndLabels, unused).empty()) {
    needs = Needs::kScansAndLabels;
  }
  Recording cameraless = nearest;
  const bool may_be_cameraless = BecomeCameraless(cameraless, options, needs);
  if (Missing(nearest, needs).empty()) return {folder, {may_be_cameraless ? cameraless : nearest}};
  if (!IsFolder(folder)) ListFolder(folder);  // Says why it is none.

  std::vector<Recording> found = FindBelow(folder, options, needs, nearest);
  if (std::ranges::any_of(found, IsSet)) {
    std::erase_if(found, [](const Recording& recording) { return !IsSet(recording); });
    if (found.size() == 1) return {found[0].root, found};
    std::vector<std::string> roots(found.size());
    std::ranges::transform(found, roots.begin(), &Recording::root);
    throw InputError(folder, fmt::format("holds several sets of scenes, so name one: {}",
                                         fmt::join(roots, ", ")));
  }
  if (found.size() == 1 && found[0].calibrated == Calibrated::kByRig) return {found[0].root, found};
  if (!found.empty()) {
    NameSequences(found);
    return {folder, found};
  }
  if (may_be_cameraless && nearest.calibrated == Calibrated::kNot) {
    if (Missing(cameraless, needs).empty()) return {folder, {cameraless}};
    FailToFind(cameraless, needs);
  }
  const bool lacks_named_labels =
      !options.label_dir.empty() && nearest.calibrated != Calibrated::kNot;
  if (needs == Needs::kLabels && !lacks_named_labels && !FindTextFile(folder).empty()) {
    return {folder, {{.root = folder, .labels = folder}}};
  }
  FailToFind(nearest, needs);
}

Recording FindRecordingOf(const fs::path& scan, const SourceOptions& options, Needs needs) {
  if (!HasExtension(scan, kAnyScanExtensions)) {
    throw InputError(scan, fmt::format("is neither a folder nor a {} scan", kScanKinds));
  }
  const fs::path folder = fs::absolute(scan).lexically_normal().parent_path();
  const fs::path parent = folder.parent_path();
  // Beside its image; in a folder of scans; and in a raw drive's, or in a sequence's.
  const std::vector<std::pair<fs::path, fs::path>> places{
      {folder, folder},
      {parent, folder},
      {parent.parent_path(), folder.filename() == "data" ? folder : parent}};
  std::vector<Recording> usable;
  Recording beside;
  for (const auto& [root, scans] : places) {
    SourceOptions here = options;
    here.scan_dir = scans;
    Recording recording = Inspect(root, here);
    if (root == folder) beside = recording;
    if (Missing(recording, needs).empty()) usable.push_back(std::move(recording));
  }
  const auto has_more = [](const Recording& one) {
    return IsFolder(one.images) || IsFolder(one.labels);
  };
  const auto best = std::ranges::find_if(usable, has_more);
  if (!usable.empty()) return best == usable.end() ? usable[0] : *best;
  SourceOptions here = options;
  here.scan_dir = folder;
  Recording alone = Inspect(Inspect(parent, options).scans == folder ? parent : folder, here);
  if (BecomeCameraless(alone, here, needs) && Missing(alone, needs).empty()) return alone;
  throw InputError(scan, fmt::format("needs {}, beside it or its folder",
                                     fmt::join(Missing(beside, needs), " and ")));
}

}  // namespace frustum
