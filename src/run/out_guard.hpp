#pragma once

#include <filesystem>

#include "propose/box_options.hpp"

namespace frustum {

/// A run replaces and removes earlier results. So this throws an OptionError if `out` holds the
/// run's inputs, or files that no run wrote, under the names of results.
void RefuseUsersFiles(const std::filesystem::path& out, const FrameSource& source,
                      const BoxOptions& boxes);

}  // namespace frustum
