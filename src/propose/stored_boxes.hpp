#pragma once

#include <memory>
#include <span>

#include "core/reporter.hpp"
#include "propose/box_options.hpp"

namespace frustum {

/// Looks up a detector's files for the frames `ids`. A drive has them under each camera's name.
/// Throws if there are boxes, but none for these frames. The source must outlive the result.
std::unique_ptr<Detector> OpenStoredBoxes(const BoxOptions& options, const FrameSource& source,
                                          std::span<const std::string> ids, Reporter& reporter);

}  // namespace frustum
