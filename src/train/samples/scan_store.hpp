#pragma once

#include "core/labelled_scan.hpp"
#include "train/samples/labelled_frames.hpp"
#include "train/samples/prepare.hpp"

// The HDF5 store of whole, labelled scans, for training the proposer. docs/formats.md has its
// layout.

namespace frustum {

struct RecordedScene {
  LabelledFrames source;
  SceneRecord record;
};

struct ScanStoreSummary {
  std::size_t scenes = 0;
  std::map<std::string, std::size_t> objects;  ///< By class.
  std::vector<SkippedScene> skipped;
};

/// Reads scans in parallel, and streams them into a new store, in order. A scene that cannot be
/// read is skipped. Throws, and writes
/// nothing, if there is no object.
ScanStoreSummary PrepareScanStore(std::span<const RecordedScene> tasks,
                                  const std::filesystem::path& path, Reporter& reporter);

/// A finished store. All of it is checked when it is opened, and scans are read when asked for.
class ScanStore {
 public:
  explicit ScanStore(const std::filesystem::path& path);
  ScanStore(const ScanStore&) = delete;
  ScanStore& operator=(const ScanStore&) = delete;
  ~ScanStore();

  const std::vector<SceneRecord>& Scenes() const { return scenes_; }
  /// Safe to call from several threads.
  LabelledScan Read(std::size_t scene) const;

 private:
  struct Points;
  void Load(const HighFive::File& file);

  std::vector<SceneRecord> scenes_;
  std::vector<std::uint64_t> offsets_;
  std::vector<std::vector<FrameObject>> objects_;
  std::unique_ptr<Points> points_;
};

}  // namespace frustum
