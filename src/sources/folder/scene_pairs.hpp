#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>

// Which image goes with which scan, where their names differ. Each result maps a scan's id to its
// image's.

namespace frustum {

/// From a file with a scan and an image on each line, by name or path, with a comma or white space
/// between them. It may start with a heading.
std::map<std::string, std::string> ReadPairs(const std::filesystem::path& path,
                                             std::span<const std::string> scans,
                                             std::span<const std::string> images);

/// By the times in their names. A scan with no image within `max_gap` seconds is left out. `folder`
/// is for the error about a name that is no time.
std::map<std::string, std::string> PairByTime(std::span<const std::string> scans,
                                              std::span<const std::string> images, double max_gap,
                                              const std::filesystem::path& folder);

}  // namespace frustum
