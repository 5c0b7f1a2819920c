#pragma once

#include <memory>
#include <span>
#include <string>

#include "core/reporter.hpp"
#include "propose/box_options.hpp"
#include "propose/model_detector.hpp"
#include "sources/class_map.hpp"

// A detector gives the 2D boxes of a frame's views: from the labels, from files, or from a model.

namespace frustum {

struct DetectorOptions {
  BoxOptions stored;
  DetectorModel model;  ///< Finds the boxes instead, if it has a model.
};

/// Throws unless one of the model's classes can become one that is wanted.
void RequireWantedClass(const ImageModel& model, const ClassMap& class_map,
                        std::span<const std::string> wanted);

/// The detector for the frames `ids` of a source, which must outlive it.
///
/// Every detector's classes go through the source's class map. A view with no file of boxes has no
/// boxes. Neither has one of a drive with no labels, or with no image for the model. In KITTI's
/// layouts those are InputErrors.
std::unique_ptr<Detector> OpenDetector(const DetectorOptions& options, const FrameSource& source,
                                       std::span<const std::string> ids, Reporter& reporter);

/// The classes that such a detector gives, in order of name: all that its model knows, or those
/// that occur among the stored boxes of these frames.
std::vector<std::string> ListClasses(const DetectorOptions& options, const FrameSource& source,
                                     std::span<const std::string> ids);

}  // namespace frustum
