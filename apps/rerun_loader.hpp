#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "program.hpp"
#include "viewer/view_file.hpp"

// The parts of rerun-loader-frustum. Rerun passes none of the user's flags on to a plugin, so a
// view file and the environment can stand in for each.

namespace frustum::viewer {

std::shared_ptr<Command> MakeLoaderCommand();

/// Gives the flags that are not yet set the values of the view file at `path`.
void ApplyViewFile(std::span<CLI::Option* const> flags, const ViewFile& file,
                   const std::filesystem::path& path);

/// The same from variables such as FRUSTUM_VIEW_MIN_SCORE.
void ApplyEnvironment(std::span<CLI::Option* const> flags);

}  // namespace frustum::viewer
