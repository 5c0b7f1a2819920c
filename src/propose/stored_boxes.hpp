#pragma once

#include <memory>
#include <span>

#include "core/reporter.hpp"
#include "propose/box_options.hpp"

namespace frustum {

struct StoredBoxes {
  std::unique_ptr<Detector> detector;  ///< It gives the classes as the files have them.
  bool has_class_numbers = false;  ///< As YOLO's and COCO's do, which may then be COCO's classes.
};

/// Looks up a detector's files for the frames `ids`. A drive has them under each camera's name.
/// Throws if there are boxes, but none for these frames. The source must outlive the result.
StoredBoxes OpenStoredBoxes(const BoxOptions& options, const FrameSource& source,
                            std::span<const std::string> ids, Reporter& reporter);

}  // namespace frustum
