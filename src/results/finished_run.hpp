#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "results/output_folder.hpp"
#include "results/run_summary.hpp"
#include "sources/frame_source.hpp"

namespace frustum {

/// Where to find a finished run's frames, if that is no longer as its summary says.
struct DataOverrides {
  std::optional<std::filesystem::path> data;
  SourceOptions reading{};
  std::vector<std::string> given{};  ///< The flags of `reading` that count, without their dashes.
};

/// The frames that a run was made from, read as that run read them.
std::unique_ptr<FrameSource> OpenFramesOf(const OutputFolder& results, const RunSummary& summary,
                                          const DataOverrides& overrides);

}  // namespace frustum
