#pragma once

#include <filesystem>
#include <memory>

#include "core/ranks.hpp"

namespace frustum {

/// Joins a job whose ranks have no MPI, and so talk through files in a folder that they all see.
/// That suits a job with few messages. The folder is the job's alone, and goes when the job ends.
std::unique_ptr<Ranks> JoinThroughFolder(const std::filesystem::path& folder, Part rank);

}  // namespace frustum
