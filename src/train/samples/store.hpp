#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "train/samples/training_object.hpp"

// The HDF5 store of training objects. docs/formats.md has its layout.

namespace HighFive {  // NOLINT(readability-identifier-naming)
class File;
}

namespace frustum {

struct StoreHeader {
  std::vector<std::string> classes;
  double near_clip = kDefaultNearClip;
};

struct SceneRecord {
  std::string id;
  /// What the scene is for when no split is given, after its data set's ImageSets.
  bool for_training = true;
  bool for_validation = false;
  /// A hash of the points that the camera sees, which finds a scene under another name. 0 for none.
  std::uint64_t fingerprint = 0;
};

/// Streams scenes into a new store. The file appears only when Finish() succeeds, and its bytes
/// depend on nothing but what was added.
class StoreWriter {
 public:
  StoreWriter(const std::filesystem::path& path, const StoreHeader& header);
  StoreWriter(const StoreWriter&) = delete;
  StoreWriter& operator=(const StoreWriter&) = delete;
  ~StoreWriter();

  void Add(const SceneRecord& scene, std::span<const TrainingObject> objects);
  void Finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// A finished store. Its checksums and tables are checked when it is opened.
class Store {
 public:
  static constexpr std::size_t kDefaultMemoryBudget = std::size_t{2} << 30;

  /// Points are held in memory if they fit in `memory_budget` bytes, else read when asked for.
  explicit Store(const std::filesystem::path& path,
                 std::size_t memory_budget = kDefaultMemoryBudget);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  const StoreHeader& Header() const { return header_; }
  const std::vector<SceneRecord>& Scenes() const { return scenes_; }
  /// A store of version 1 has no windows here; Read() estimates them.
  const std::vector<ObjectRecord>& Objects() const { return objects_; }
  /// An object's position in Scenes().
  std::size_t SceneOf(std::size_t object) const { return object_scenes_[object]; }

  /// Safe to call from several threads.
  TrainingObject Read(std::size_t object) const;

 private:
  struct Points;
  void Load(const HighFive::File& file, std::size_t memory_budget);
  void CheckObjects(std::size_t point_count) const;

  std::filesystem::path path_;
  StoreHeader header_;
  bool has_windows_ = false;
  std::vector<SceneRecord> scenes_;
  std::vector<ObjectRecord> objects_;
  std::vector<std::uint64_t> object_scenes_;
  std::vector<std::uint64_t> offsets_;
  std::unique_ptr<Points> points_;
};

}  // namespace frustum
