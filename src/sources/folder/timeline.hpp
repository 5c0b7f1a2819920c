#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "core/frames.hpp"
#include "core/reporter.hpp"

namespace frustum {

/// Whether `a` comes first when runs of digits count by their value, so that 2 is before 10.
bool IsNaturallyBefore(std::string_view a, std::string_view b);

/// The moment of each of a drive's scans, by name. `times.txt` in `root` has a line for each scan,
/// in natural order. Without it, the times are those in the names or in `poses.txt`, or else a
/// tenth of a second apart, with a note. Poses that have times are matched by them, and others by
/// their lines.
std::map<std::string, Moment> ReadTimeline(const std::filesystem::path& root,
                                           std::vector<std::string> names, Reporter& reporter);

}  // namespace frustum
