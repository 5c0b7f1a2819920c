#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/reporter.hpp"
#include "results/output_folder.hpp"
#include "results/run_summary.hpp"
#include "sources/frame_source.hpp"

// An export is the folder that another tool opens, with a run's kept objects as its labels.

namespace frustum {

/// What `ExportOptions::tool` may be.
std::vector<std::string> ExportTools();

struct ExportOptions {
  std::string tool;
  std::filesystem::path out;
  std::optional<std::string> camera;  ///< For `kitti-mot`. Unset stands for the forward one.
  /// Whether a frame that has labels in the source gets those in place of its results.
  bool prefers_labels = false;
  std::vector<std::string> class_map;  ///< `FROM=TO` renames a class of the results.
};

struct ExportSummary {
  std::size_t scenes = 0;
  std::size_t boxes = 0;
  std::size_t spared = 0;  ///< As in ExportFolder.
};

/// `run` is the summary of `results`, and `source` has their frames.
ExportSummary ExportResults(const FrameSource& source, const OutputFolder& results,
                            const RunSummary& run, const ExportOptions& options,
                            Reporter& reporter);

}  // namespace frustum
