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

/// Throws an InputError that says what to do if the folder holds no finished results.
RunSummary ReadFinishedSummary(const OutputFolder& results);

/// Results may hold their own drive and rig. If they were moved, this gives those their new paths.
RunSummary FollowMove(const OutputFolder& results, RunSummary summary);

/// Makes a summary say where and how `source` was opened with these overrides.
void RecordOverrides(const DataOverrides& overrides, const FrameSource& source,
                     RunSummary& summary);

/// The frames that a run was made from, read as that run read them.
std::unique_ptr<FrameSource> OpenFramesOf(const OutputFolder& results, const RunSummary& summary,
                                          const DataOverrides& overrides);

}  // namespace frustum
