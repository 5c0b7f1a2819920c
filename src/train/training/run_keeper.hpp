#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>

#include "core/stopwatch.hpp"
#include "train/training/checkpoint.hpp"
#include "train/training/run_folder.hpp"

namespace frustum {

/// Writes a run's files, on the first rank only, and carries on if it cannot: a disk that is full
/// now may have room by the next checkpoint. It warns once for each spell of failures of a file.
class RunKeeper {
 public:
  RunKeeper(RunFolder& folder, bool writes, Reporter& reporter)
      : folder_(folder), writes_(writes), reporter_(reporter) {}

  bool Writes() const { return writes_; }
  /// Says that the folder has a checkpoint of `step`.
  void Resume(int step) { saved_step_ = step; }
  /// Since the last attempt at a checkpoint.
  double Minutes() const { return watch_.Seconds() / 60; }

  void SaveCheckpoint(Checkpoint checkpoint);
  /// Returns whether `save(path)` went well.
  bool SaveModel(const std::filesystem::path& path,
                 const std::function<void(const std::filesystem::path&)>& save);
  void Log(int step, const Metrics& metrics);

  /// Throws if the folder has gone, after putting the checkpoint that `make` gives into the
  /// temporary folder. Nothing more is written to a folder of its name, which may be another run's.
  void RequireFolder(const std::function<Checkpoint()>& make) const;

  /// For the end of a run. Throws if a checkpoint or a model that was due is not on the disk, after
  /// putting the checkpoint that `make` gives into the temporary folder if it is that.
  void RequireSaved(int step, const std::function<Checkpoint()>& make) const;
  /// Says where the run can go on from.
  std::string DescribeSaved() const;

 private:
  bool Attempt(const std::filesystem::path& path, const std::function<void()>& write);

  RunFolder& folder_;
  bool writes_;
  Reporter& reporter_;
  Stopwatch watch_;
  int saved_step_ = 0;
  std::map<std::filesystem::path, std::string> faults_;
  std::set<std::filesystem::path> written_;
};

}  // namespace frustum
