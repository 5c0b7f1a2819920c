#pragma once

#include <optional>

#include "core/labelled_scan.hpp"
#include "train/samples/labelled_frames.hpp"

namespace frustum {

/// Keeps the points within `half_view` of an azimuth.
void CutSector(double azimuth, double half_view, std::vector<Eigen::Vector3f>& points);

/// A frame's points and labels, turned upright, without the part that its data set does not label.
LabelledScan ReadUprightScan(const LabelledFrames& labelled, const std::string& id);

struct ScanReading {
  LabelledScan scan{};
  std::uint64_t fingerprint = 0;  ///< As in SceneRecord.
  std::optional<std::string> fault{};
};

/// Like ReadUprightScan(), but bad input gives a `fault`.
ScanReading TryUprightScan(const LabelledFrames& labelled, const std::string& id);

}  // namespace frustum
