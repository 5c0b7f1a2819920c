#include "sources/folder/scene_index.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/spread.hpp"
#include "core/upright.hpp"
#include "formats/calibration/rig_file.hpp"
#include "formats/kitti/kitti_calibration.hpp"
#include "frustum/error.hpp"
#include "io/files.hpp"
#include "io/text.hpp"
#include "scan/up.hpp"
#include "sources/folder/name_times.hpp"
#include "sources/folder/scan_list.hpp"
#include "sources/folder/scene_pairs.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;
using Calibrated = Recording::Calibrated;

const std::string& SequenceName(const RecordingFiles& files) { return files.recording.sequence; }

// nuScenes calls its scans NAME.pcd.bin.
std::string SceneName(const RecordingFiles& files, const std::string& scan) {
  const bool is_doubled =
      scan.ends_with(".pcd") && !files.calibrations.Has(scan) && !files.images.Has(scan);
  return is_doubled ? scan.substr(0, scan.size() - 4) : scan;
}

}  // namespace

SceneIndex::SceneIndex(const fs::path& folder_or_scan, SourceOptions options, Needs needs,
                       Reporter& reporter, std::size_t camera)
    : options_(std::move(options)), camera_(camera) {
  SceneLayout layout;
  if (fs::is_regular_file(folder_or_scan)) {
    only_scan_ = folder_or_scan;
    layout.recordings = {FindRecordingOf(only_scan_, options_, needs)};
    layout.root = layout.recordings[0].root;
  } else if (options_.image.empty()) {
    layout = FindLayout(folder_or_scan, options_, needs);
  } else if (fs::exists(folder_or_scan)) {
    throw OptionError("--image goes with one scan. For a folder of images there is --image-dir");
  } else {
    throw InputError(folder_or_scan, "no such file");
  }
  root_ = layout.root;
  for (const Recording& recording : layout.recordings) {
    RecordingFiles files = List(recording, reporter);
    if (files.rig && camera == 0 && options_.scan_dir.find("lidars/") == std::string::npos)
      files.lidars = ListFurtherLidars(recording.root, files.mounts, files.scans, reporter);
    recordings_.push_back(std::move(files));
  }
  std::ranges::sort(recordings_, {}, SequenceName);
  for (const RecordingFiles& files : recordings_) AddScenes(files);
  if (needs != Needs::kLabels && entries_.empty()) {
    throw InputError(recordings_[0].recording.scans, fmt::format("holds no {} scans", kScanKinds));
  }
}

// Also points the recording at the images of the index's camera.
void SceneIndex::AddRig(RecordingFiles& files, Reporter& reporter) const {
  Recording& recording = files.recording;
  const RigFile rig = LoadRigFile(recording.calibration);
  files.rig = rig.Read(reporter);
  if (!recordings_.empty() &&
      !std::ranges::equal(files.rig->cameras, recordings_[0].rig.value_or(Rig()).cameras, {},
                          &View::camera, &View::camera)) {
    throw InputError(recording.calibration,
                     "has other cameras than " + recordings_[0].recording.calibration.string() +
                         ", so the two are not one data set: name one recording");
  }
  files.scan_format = options_.scan_format.Or(rig.scan_format);
  files.mounts = rig.ReadLidars();
  files.states_up = rig.lidar_up.IsSet();
  files.rig_stamp = recording.calibration.filename();
  for (const fs::path& path : rig.NamedFiles()) files.rig_stamp += ' ' + FileStamp(path);

  if (files.rig->cameras.empty()) return;
  files.time_offset = rig.cameras.at(camera_).time_offset;
  const bool is_one_of_several = rig.cameras.size() > 1;
  if (is_one_of_several && (!options_.image.empty() || !options_.pairs.empty())) {
    throw OptionError(
        "--image and --pairs are for a rig with one camera. With several, give the images the "
        "scans' names, or pair them by time with --max-time-gap");
  }
  const std::string& name = files.rig->cameras.at(camera_).camera;
  const bool is_beside_scans = !fs::is_directory(recording.images / name) &&
                               options_.image_dir.empty() &&
                               fs::is_directory(recording.root / name);
  const fs::path own = (is_beside_scans ? recording.root : recording.images) / name;
  if (!is_one_of_several && !fs::is_directory(own)) return;
  recording.images = own;
  recording.image_choices.clear();
}

RecordingFiles SceneIndex::List(Recording found, Reporter& reporter) const {
  RecordingFiles files{.recording = std::move(found), .scan_format = options_.scan_format};
  const Recording& recording = files.recording;
  if (!options_.image_dir.empty() && !recording.images.empty() &&
      !fs::is_directory(recording.images)) {
    throw InputError(recording.images, "--image-dir names no folder");
  }
  if (recording.calibrated == Calibrated::kByRig) AddRig(files, reporter);
  if (recording.calibrated == Calibrated::kNoCamera) files.rig.emplace();
  if (files.rig && files.rig->cameras.empty()) {
    if (!options_.image.empty() || !options_.image_dir.empty() || !options_.pairs.empty() ||
        options_.max_time_gap) {
      throw InputError(recording.root,
                       "has no camera for the images: it needs the folder calib (or --calib-dir) "
                       "or a rig.toml (or --rig)");
    }
    if (fs::is_directory(recording.images) && recording.images != recording.root) {
      reporter.Warn(recording.images.string() +
                    " is not used, since no rig.toml or folder calib describes a camera");
    }
    if (!IsOneScan()) files.scans = ListScans(recording, reporter);
    return files;
  }
  if (!recording.image_choices.empty() && options_.image.empty()) {
    throw InputError(
        recording.root,
        fmt::format("has several folders of images, such as {} and {}: choose one with "
                    "--image-dir",
                    recording.image_choices[0].filename().string(),
                    recording.image_choices[1].filename().string()));
  }
  if (!IsOneScan()) files.scans = ListScans(recording, reporter);
  if (options_.image.empty()) {
    // Beside loose files, subfolders are something else.
    files.images = SceneFiles(recording.images, kImageExtensions,
                              recording.images != recording.root && recording.sequence.empty());
  }
  if (recording.calibrated == Calibrated::kByScene) {
    files.calibrations = SceneFiles(recording.calibration, {".txt"});
  }
  return files;
}

// Leaves in `scans` those that are scenes.
std::map<std::string, std::string> SceneIndex::Pair(const RecordingFiles& files,
                                                    std::vector<std::string>& scans) const {
  const Recording& recording = files.recording;
  const std::vector<std::string> images = files.images.Ids();
  const fs::path listed = options_.pairs.empty() ? recording.root / "pairs.csv" : options_.pairs;
  std::map<std::string, std::string> pairs;
  if (!options_.image.empty()) return pairs;
  Reporter silent;
  if (options_.max_time_gap) {
    // The names beside one scan tell how its own is to be read.
    std::vector<std::string> all = IsOneScan() ? ListScans(recording, silent).Ids() : scans;
    std::erase_if(all, [&](const std::string& id) { return IsOneScan() && !HasTimeInName(id); });
    if (IsOneScan()) all.push_back(scans[0]);
    pairs = PairByTime(all, images, *options_.max_time_gap, recording.root);
  } else if (!options_.pairs.empty() ||
             (files.rig && files.rig->cameras.size() == 1 && fs::exists(listed))) {
    pairs = ReadPairs(listed, ListScans(recording, silent).Ids(), images);
    if (!IsOneScan())
      std::erase_if(scans, [&](const std::string& id) { return !pairs.contains(id); });
  } else {
    for (const std::string& scan : scans) {
      if (files.images.Has(SceneName(files, scan))) pairs[scan] = SceneName(files, scan);
    }
  }
  if (pairs.empty() && !images.empty() && !scans.empty() && !IsOneScan() &&
      (files.rig || options_.max_time_gap)) {
    throw InputError(
        recording.images,
        fmt::format(
            "no image, such as {}, goes with a scan, such as {}: {}", Quoted(images[0]),
            Quoted(scans[0]),
            options_.max_time_gap
                ? "their times are further apart than --max-time-gap"
                : "pair them by time with --max-time-gap SECONDS, or list them in --pairs"));
  }
  return pairs;
}

void SceneIndex::AddScenes(const RecordingFiles& files) {
  std::vector<std::string> scans = files.scans.Ids();
  if (IsOneScan()) {
    const fs::path scan = fs::absolute(only_scan_).lexically_normal();
    scans = {scan.lexically_relative(files.recording.scans).replace_extension().string()};
  }
  std::map<std::string, std::string> pairs = Pair(files, scans);
  const std::string prefix = SequenceName(files).empty() ? "" : SequenceName(files) + '/';
  for (const std::string& scan : scans) {
    const std::string id = prefix + SceneName(files, scan);
    if (!entries_.emplace(id, Entry{scan, pairs[scan]}).second) {
      throw InputError(files.scans.PathOf(scan),
                       "is a second file for the same scene, beside " + Find(id).scan.string());
    }
  }
}

std::vector<std::string> SceneIndex::Ids() const {
  const auto ids = std::views::keys(entries_);
  return {ids.begin(), ids.end()};
}

ScenePaths SceneIndex::Find(const std::string& id) const {
  ScenePaths paths{.files = recordings_.data(), .name = id};
  if (!SequenceName(recordings_[0]).empty()) {
    const auto found = std::ranges::lower_bound(recordings_, SequenceOf(id), {}, SequenceName);
    if (found == recordings_.end() || SequenceName(*found) != SequenceOf(id)) {
      throw InputError(root_, "has no sequence for the scene " + Quoted(id));
    }
    paths = {.files = &*found, .name = std::string(FrameOf(id))};
  }
  const RecordingFiles& files = *paths.files;
  const Entry entry = Has(id) ? entries_.at(id) : Entry{paths.name};
  paths.scan_name = entry.scan;
  paths.scan = IsOneScan() && Has(id) ? only_scan_ : files.scans.PathOf(entry.scan);
  paths.image = entry.image.empty() ? options_.image : files.images.PathOf(entry.image);
  paths.image_name = entry.image.empty() ? options_.image.stem().string() : entry.image;
  paths.calibration = files.recording.calibration;
  if (files.recording.calibrated == Calibrated::kByScene) {
    const std::string sequence(SequenceOf(paths.name));
    paths.calibration = files.calibrations.PathOf(
        sequence.empty() || files.calibrations.Has(paths.name) ? paths.name : sequence);
  }
  return paths;
}

void SceneIndex::SettleUps(const std::function<Scan(const ScenePaths&)>& read_scan,
                           Reporter& reporter) {
  constexpr std::size_t kScansForUp = 3;
  std::map<const RecordingFiles*, std::vector<std::string>> ids;
  for (const std::string& id : Ids()) ids[Find(id).files].push_back(id);
  for (RecordingFiles& files : recordings_) {
    if (!files.rig || files.states_up || !options_.level) continue;
    Rig& rig = *files.rig;
    std::vector<Scan> scans;
    for (const std::string& id : SpreadEvenly(ids[&files], kScansForUp)) {
      try {
        scans.push_back(read_scan(Find(id)));
      } catch (const InputError&) {
        continue;  // Reading its frame will name the fault.
      }
    }
    const bool was_guess = std::ranges::any_of(
        rig.cameras, [](const View& view) { return view.calibration.guesses_up; });
    if (scans.empty()) continue;
    SettleUp(rig, scans);
    if (!was_guess && rig.up == Eigen::Vector3d::UnitZ()) continue;
    const Eigen::Vector3d shown = (1000 * rig.up).array().round() / 1000 + 0.0;
    reporter.Note(fmt::format("No lidar.up is given for {}: by the ground in the scans, up is ({})",
                              files.recording.root.string(), fmt::join(shown, ", ")));
    files.rig_stamp += fmt::format(" {}", fmt::join(rig.up, " "));
  }
}

Rig SceneIndex::ReadRig(const std::string& id) const {
  const ScenePaths paths = Find(id);
  const RecordingFiles& files = *paths.files;
  if (files.recording.calibrated == Calibrated::kNot) {
    throw InputError(files.recording.root, "has no calibration: no folder calib, and no --rig");
  }
  Rig rig = files.rig ? *files.rig : ReadKittiRig(paths.calibration, files.recording.camera);
  for (View& view : rig.cameras) options_.Adjust(view.calibration);
  if (!options_.level) rig.up = files.rig ? UpOf(rig.cameras) : UpOf(rig.cameras[0].calibration);
  return rig;
}

}  // namespace frustum
