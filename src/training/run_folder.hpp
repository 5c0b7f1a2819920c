#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

namespace frustum {

/// Named figures, in the order in which they are shown.
using Metrics = std::vector<std::pair<std::string, double>>;

/// The files of one training run.
class RunFolder {
 public:
  /// Creates the folder. Refuses one that holds a model, or that another run is using.
  explicit RunFolder(std::filesystem::path root);
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  ~RunFolder();

  const std::filesystem::path& Root() const { return root_; }
  std::filesystem::path BestModelPath() const { return root_ / "model.safetensors"; }
  std::filesystem::path LastModelPath() const { return root_ / "last.safetensors"; }
  std::filesystem::path ConfigPath() const { return root_ / "config.toml"; }
  std::filesystem::path MetricsPath() const { return root_ / "metrics.jsonl"; }

  /// Adds a line to the metrics file. Returns false if it could not, which is no reason to stop.
  [[nodiscard]] bool Log(int step, const Metrics& metrics);

 private:
  std::filesystem::path root_;
  int lock_ = -1;
  std::ofstream metrics_;
};

}  // namespace frustum
