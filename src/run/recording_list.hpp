#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/reporter.hpp"
#include "sources/source_options.hpp"

// A folder of recordings has drives and bags in it, and no rig or scans of its own.

namespace frustum {

struct ListedRecording {
  std::string name;                          ///< That of its results' folder.
  std::vector<std::filesystem::path> paths;  ///< A folder, or the files of a bag.
};

/// The recordings in `folder`, by name. There are none if it is one recording or one data set.
/// `out` is where their results go, which may be inside it.
std::vector<ListedRecording> ListRecordings(const std::filesystem::path& folder,
                                            const std::filesystem::path& out,
                                            const SourceOptions& options, Reporter& reporter);

}  // namespace frustum
