#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/frustum.hpp"
#include "frustum/object.hpp"
#include "geometry/camera_view.hpp"
#include "results/run_summary.hpp"

// The step before the networks: a frame's 2D boxes become frustums.

namespace frustum {

struct CutOptions {
  std::span<const std::string> classes;
  double near_clip = kDefaultNearClip;
  double margin = 0;  ///< As in Segmenter.
  bool keeps_colors = false;
};

/// What is needed to carry a frustum's estimate back into its frame.
struct FrustumOrigin {
  int class_index = 0;
  double score = 1;  ///< The 2D box's.
  Sighting sighting;
  Calibration calibration;
  double angle = 0;  ///< As in Frustum.
  FrustumSides sides;
  std::vector<std::uint32_t> scan_indices;  ///< Of the points in the 2D box, not in the margin.
  /// Empty unless the box may show the own vehicle. For each of those points, a bit for the strip
  /// of the box that it is in, or 0 if it is on the road.
  std::vector<std::uint8_t> bonnet_strips;
};

using PointColors = std::vector<std::array<std::uint8_t, 3>>;

/// A frame reduced to its frustums.
struct CutFrame {
  std::vector<Frustum> frustums;
  std::vector<FrustumOrigin> origins;  ///< One for each frustum.
  /// If they are to be kept: each point's colour in the image that sees it most squarely.
  PointColors colors;
  std::vector<SkippedBox> empty_boxes;
  std::vector<std::string> other_classes;  ///< One for each box whose class the model lacks.
};

/// Cuts a frustum for each detection that is of one of the classes and holds a point.
CutFrame CutFrustums(const Frame& frame, const FrameDetections& detections,
                     const CutOptions& options);

/// The part of `image` that holds the pixels of all the frustums of these detections.
Box2d HullOfFrustums(std::span<const Detection> detections, const Box2d& image,
                     const CutOptions& options);

/// Cuts the frustum of `origin.sighting.box`, and fills in the origin's angle, sides and points.
/// `places` becomes the place in the view of each of the frustum's points. A box that holds no
/// point gives a frustum with none.
Frustum CutFrustumAt(const CameraView& view, double margin, FrustumOrigin& origin,
                     std::vector<std::uint32_t>& places);

}  // namespace frustum
