#pragma once

#include <filesystem>

#include "propose/box_options.hpp"

namespace frustum {

/// A run replaces and removes earlier results. So this throws an OptionError if `out` holds the
/// run's inputs, or files that no run wrote, under the names of results.
void RefuseUsersFiles(const std::filesystem::path& out, const FrameSource& source,
                      const BoxOptions& boxes);

/// Throws if `out` holds results for other frames than `ids`, which would be scored as this run's.
void RefuseOtherResults(const std::filesystem::path& out, std::span<const std::string> ids);

/// Says so if the results in `out` were made from another recording than `data`.
void NoteOtherRecording(const std::filesystem::path& out, const std::filesystem::path& data,
                        Reporter& reporter);

}  // namespace frustum
