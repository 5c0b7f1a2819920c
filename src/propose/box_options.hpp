#pragma once

#include <filesystem>
#include <string>

#include "propose/box_files.hpp"
#include "sources/frame_source.hpp"

namespace frustum {

/// Which stored 2D boxes to use.
struct BoxOptions {
  std::string boxes;  ///< `labels`, or what OpenBoxFiles() opens.
  BoxFormat format;

  /// Where they are. A path that is not found as it is may be one within each part's folder.
  std::filesystem::path PathIn(const SourcePart& part) const;
  /// Whether these are the source's true boxes.
  bool AreLabels(const FrameSource& source) const;
  /// Whether they are a drive's 3D labels as the calibration projects them, and so cannot test it.
  bool AreProjected(const FrameSource& source) const {
    return !source.Facts().is_kitti && AreLabels(source);
  }
};

/// A value for `BoxOptions::boxes`: detections that lie beside the frames, else `labels`, else
/// nothing.
std::string FindBoxes(const FrameSource& source);

}  // namespace frustum
