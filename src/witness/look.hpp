#pragma once

#include <memory>
#include <span>

#include "label/labeller.hpp"
#include "sources/frame_source.hpp"

namespace frustum::witness {

/// An image that was searched, with its frame's proposals as the scan alone gave them.
struct Look {
  std::string id;
  std::size_t view = 0;
  Calibration calibration;
  std::vector<Detection> detections;
  std::vector<FrameObject> proposals;
  std::optional<int> brightest{};  ///< The image's highest value, if its pixels were read.
};

/// The looks of every camera in a few of the frames `ids`, evenly spread. A frame that cannot be
/// read is passed over.
std::vector<Look> SampleLooks(const FrameSource& source, std::span<const std::string> ids,
                              const Detector& detector, const Labeller& labeller);

/// The frames of these looks, and a detector that knows only their 2D boxes.
struct Replay {
  std::vector<std::string> ids;
  std::unique_ptr<Detector> detector;
};
Replay ReplayLooks(std::span<const Look> looks);

}  // namespace frustum::witness
