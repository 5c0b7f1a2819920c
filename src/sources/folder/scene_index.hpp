#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/reporter.hpp"
#include "sources/folder/further_lidars.hpp"
#include "sources/folder/scene_layout.hpp"
#include "sources/scene_files.hpp"

namespace frustum {

/// A recording's listed files, and the calibration that its scenes may share.
struct RecordingFiles {
  Recording recording;
  SceneFiles scans;
  SceneFiles images;
  SceneFiles calibrations;
  std::optional<Rig> rig;  ///< Unset in KITTI's layouts.
  std::string rig_stamp;
  bool states_up = false;
  double time_offset = 0;  ///< That of the index's camera.
  ScanFormat scan_format;
  std::vector<LidarMount> mounts;  ///< As the rig file has them.
  std::vector<FurtherLidar> lidars;
};

/// The files of one scene. Those that it lacks are where they were expected, but for the image.
struct ScenePaths {
  const RecordingFiles* files = nullptr;
  std::string name;       ///< Its id within the recording.
  std::string scan_name;  ///< The same, as the list of scans has it.
  std::filesystem::path scan;
  std::filesystem::path image;  ///< Empty for none.
  std::string image_name;       ///< The id that the image would give it within the recording.
  std::filesystem::path calibration;
};

/// Pairs the files of a data set, or of one scan, into scenes: the scans with one camera's images.
class SceneIndex {
 public:
  SceneIndex(const std::filesystem::path& folder_or_scan, SourceOptions options, Needs needs,
             Reporter& reporter, std::size_t camera = 0);

  const std::filesystem::path& Root() const { return root_; }
  const SourceOptions& Options() const { return options_; }
  const std::vector<RecordingFiles>& Recordings() const { return recordings_; }
  bool IsOneScan() const { return !only_scan_.empty(); }
  /// Of the scenes that have a scan, sorted.
  std::vector<std::string> Ids() const;
  bool Has(const std::string& id) const { return entries_.contains(id); }
  ScenePaths Find(const std::string& id) const;
  Rig ReadRig(const std::string& id) const;
  /// Lets some scans of each drive decide which way is up, where its rig file leaves that open.
  void SettleUps(const std::function<Scan(const ScenePaths&)>& read_scan, Reporter& reporter);

 private:
  // Ids in the recording's lists. The image's is empty for none.
  struct Entry {
    std::string scan;
    std::string image;
  };

  RecordingFiles List(Recording found, Reporter& reporter) const;
  void AddRig(RecordingFiles& files, Reporter& reporter) const;
  void AddScenes(const RecordingFiles& files);
  std::map<std::string, std::string> Pair(const RecordingFiles& files,
                                          std::vector<std::string>& scans) const;

  SourceOptions options_;
  std::size_t camera_;
  std::filesystem::path root_;
  std::filesystem::path only_scan_;
  std::vector<RecordingFiles> recordings_;  // Sorted by sequence.
  std::map<std::string, Entry> entries_;
};

}  // namespace frustum
