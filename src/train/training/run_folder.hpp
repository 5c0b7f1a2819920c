#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/ranks.hpp"
#include "formats/tensorboard/event_file.hpp"
#include "io/folder_lock.hpp"
#include "train/runtime/checkpoint_files.hpp"

namespace frustum {

/// Named figures, in the order in which they are shown.
using Metrics = std::vector<std::pair<std::string, double>>;

/// The files of one training run.
class RunFolder {
 public:
  /// Creates the folder. Refuses one that another run is using, and one that holds a run, unless
  /// that is to be resumed and can be. Every rank calls this.
  explicit RunFolder(std::filesystem::path root, bool resume = false,
                     const Ranks& ranks = Ranks::Alone());

  static std::filesystem::path FailuresPath(const std::filesystem::path& root) {
    return root / "failures.jsonl";
  }
  const std::filesystem::path& Root() const { return root_; }
  std::filesystem::path BestModelPath() const { return root_ / "model.safetensors"; }
  std::filesystem::path LastModelPath() const { return root_ / "last.safetensors"; }
  std::filesystem::path ConfigPath() const { return root_ / "config.toml"; }
  std::filesystem::path MetricsPath() const { return root_ / "metrics.jsonl"; }
  /// False once the folder has been removed or renamed.
  bool IsInPlace() const { return !lock_ || lock_->IsInPlace(); }
  CheckpointFiles& Checkpoints() { return checkpoints_; }

  /// Where the metrics have got to.
  std::uint64_t LogSize() const;
  /// Takes them back to such a size, from where `step` comes next. Without it they start afresh.
  void RewindLog(std::uint64_t size, int step);
  /// Adds to the metrics and the events. Returns false if it could not, which is no reason to stop.
  [[nodiscard]] bool Log(int step, const Metrics& metrics);

 private:
  void Claim(bool resume);

  std::filesystem::path root_;
  CheckpointFiles checkpoints_;
  std::optional<FolderLock> lock_;
  std::optional<EventFile> events_;
};

}  // namespace frustum
