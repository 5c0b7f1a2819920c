#pragma once

#include <memory>

#include "sources/frame_source.hpp"

// Another program's 3D boxes are read as the labels of a source.

namespace frustum {

/// A detector that has the 2D boxes of `cameras`, and as its 3D boxes the labels of `boxes_3d`.
/// Either may be null.
std::unique_ptr<Detector> JoinDetectors(std::unique_ptr<Detector> cameras,
                                        std::shared_ptr<const FrameSource> boxes_3d);

/// The classes among those labels, in order of name.
std::vector<std::string> ListClasses3d(const FrameSource& boxes_3d,
                                       std::span<const std::string> ids);

}  // namespace frustum
