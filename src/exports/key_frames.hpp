#pragma once

#include <vector>

#include "exports/export_job.hpp"

// CVAT keeps only the key frames of a track, and interpolates each number of the boxes between
// them.

namespace frustum::exports {

/// What is written for a box beside its centre and size.
struct CvatPose {
  /// About x, y and z. Along a track they never jump by a whole turn, which CVAT's export would
  /// interpolate the long way round.
  Eigen::Vector3d angles;
  bool is_key = true;
};

/// For each object of each frame. A box is no key frame if CVAT's interpolation puts each of its
/// corners within 5 cm, and shows the right `filled` for it.
std::vector<std::vector<CvatPose>> ChooseKeyFrames(const ExportSequence& sequence);

}  // namespace frustum::exports
