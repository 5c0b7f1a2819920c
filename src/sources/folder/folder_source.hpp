#pragma once

#include <map>

#include "formats/cloud/scan_file.hpp"
#include "sources/camera_clock.hpp"
#include "sources/class_map.hpp"
#include "sources/folder/scene_index.hpp"
#include "sources/frame_source.hpp"
#include "sources/label_finder.hpp"

namespace frustum {

/// Frames in folders: in one of KITTI's layouts, or as a drive with a rig file.
class FolderSource final : public FrameSource {
 public:
  /// Opens what FindLayout() finds in a folder, or the one frame of a scan's file.
  FolderSource(const std::filesystem::path& folder_or_scan, const SourceOptions& options,
               Needs needs);

  const SourceFacts& Facts() const override { return facts_; }
  std::vector<std::string> Ids() const override { return indices_[0].Ids(); }
  bool HasScan(const std::string& id) const override { return indices_[0].Has(id); }
  FrameFiles FilesOf(const std::string& id) const override;
  std::vector<std::filesystem::path> SpareImages(std::size_t camera) const override;
  std::string Stamp(const std::string& id) const override;

  void UseMotion(Motion motion) override;
  Rig ReadRig(const std::string& id) const override;

  bool HasLabels(const std::string& id) const override;
  std::vector<std::string> LabelledIds() const override;
  std::vector<KittiLabel> ReadLabels(const std::string& id, std::size_t camera) const override;
  std::vector<FrameObject> ReadLidarLabels(const std::string& id) const override;
  std::vector<Detection> ReadTrueBoxes(const std::string& id, std::size_t camera) const override;

  std::optional<Split> NamedSplit(const std::string& name) const override;

 private:
  Sweep ReadMainSweep(const std::string& id) const override;
  std::vector<MountedSweep> ReadFurtherSweeps(const std::string& id) const override;
  std::optional<Moment> RecordedMoment(const std::string& id) const override;

  void ChooseScanReaders();
  void ReadMoments();
  void MatchLateCameras();
  /// Null unless the camera's clock is off.
  const Shot* FindShot(const std::string& id, std::size_t camera) const;
  void OpenLabels(const SourceOptions& options);
  FrameFiles::OfView FilesOfView(const std::string& id, std::size_t camera) const;
  const ScanReader& ReaderOf(const ScenePaths& paths) const;
  /// A frame's store of labels, and its name there.
  LabelFinder::Place FindLabels(const std::string& id) const;
  std::vector<KittiLabel> ReadViewLabels(const std::string& id, std::size_t camera,
                                         LabelFields fields) const;

  std::vector<SceneIndex> indices_;  // One for each camera. They agree on the scans.
  LabelFinder label_finder_;
  std::vector<const LabelStore*> labels_;              // For each recording. Several may share one.
  std::vector<ScanReader> readers_;                    // One for each format that a recording has.
  std::map<std::string, ScanReader> further_readers_;  // By LiDAR.
  std::map<std::string, Moment> moments_;
  std::map<std::pair<std::string, std::size_t>, Shot> shots_;  // By frame and camera.
  ClassMap class_map_;
  std::filesystem::path image_sets_;
  SourceFacts facts_;
};

}  // namespace frustum
