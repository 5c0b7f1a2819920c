#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "results/result_tracks.hpp"

// What the review page shows of a track. A *box's frame* has its origin at the box's centre, and
// its axes forward, left and up.

namespace frustum {

/// A part of the image that shows a track best.
struct TrackCrop {
  std::string jpeg;
  std::string camera;
  std::string scene;
  /// To homogeneous fractions of the crop's width and height. It ignores how a lens bends the box.
  Eigen::Matrix<double, 3, 4> crop_from_box;
};

struct TrackPictures {
  /// How far from the centre points were gathered, along each axis of the box's frame.
  Eigen::Vector3d reach = Eigen::Vector3d::Zero();
  /// Three signed bytes for each point, in 127ths of the reach.
  std::string points;
  std::optional<TrackCrop> crop;
};

/// For each track, from a sample of its frames. The first tracks get the larger pictures. A scan or
/// an image that cannot be read is passed over.
std::vector<TrackPictures> PictureTracks(const FrameSource& source,
                                         std::span<const ResultFrame> frames,
                                         std::span<const ResultTrack> tracks, Reporter& reporter);

}  // namespace frustum
