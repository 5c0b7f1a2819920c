#pragma once

#include <filesystem>

#include "core/ranks.hpp"
#include "core/reporter.hpp"

namespace frustum {

/// Runs `frustum-bag import` in the first rank, while the other ranks wait. The program does
/// nothing if `drive` already holds this bag. Throws if it is not installed, or fails.
void ImportBag(const std::filesystem::path& bag, const std::filesystem::path& drive,
               const Ranks& ranks, Reporter& reporter);

}  // namespace frustum
