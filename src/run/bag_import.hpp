#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "core/ranks.hpp"
#include "core/reporter.hpp"

// What a run asks of the program frustum-bag. These throw if it is not installed, or fails.

namespace frustum {

/// Imports a bag, which may have several parts, in the first rank, while the other ranks wait. It
/// does nothing if `drive` already holds this bag.
void ImportBag(std::span<const std::filesystem::path> parts, const std::filesystem::path& drive,
               const Ranks& ranks, Reporter& reporter);

/// Sorts the bag files of a folder into recordings.
std::vector<std::vector<std::filesystem::path>> GroupBagFiles(const std::filesystem::path& folder);

}  // namespace frustum
