#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/interfaces.hpp"
#include "frustum/object.hpp"
#include "geometry/camera_view.hpp"
#include "geometry/straightening.hpp"

// A proposal is a frustum for the networks to look at.

namespace frustum {

struct ProposerOptions {
  /// Unset for a class that the model lacks, or that is not chosen.
  std::optional<int> WantedClass(std::string_view name) const;

  std::vector<std::string>
      classes;  ///< The model's, which a frustum's `class_index` counts through.
  std::vector<std::string> chosen{};  ///< Only these of them. Empty for all.
  double near_clip = kDefaultNearClip;
  double margin = 0;  ///< As in Segmenter.
  bool uses_color = true;
  /// Whether the model chooses among the names that a detector gave one vehicle.
  bool keeps_all_names = false;
};

/// What is needed to carry a frustum's estimate back into its frame.
struct FrustumOrigin {
  int class_index = 0;
  double score = 1;  ///< The 2D box's.
  Sighting sighting;
  Calibration calibration;  ///< It projects into the upright image.
  double angle = 0;         ///< As in Frustum.
  FrustumSides sides;
  std::vector<std::uint32_t> scan_indices;  ///< Of the points in the 2D box, not in the margin.
  /// Empty unless the box may show the own vehicle. For each of those points, a bit for the strip
  /// of the box that it is in, or 0 if it is on the road.
  std::vector<std::uint8_t> bonnet_strips;
  /// Set if it comes from a 3D box, through an imagined camera. `sighting` then means nothing.
  std::optional<FrameObject> proposal{};
  /// If it does, the points in and near that box, in the scan's order.
  std::vector<std::uint32_t> surroundings{};
};

using PointColors = std::vector<std::array<std::uint8_t, 3>>;

struct Proposals {
  std::vector<Frustum> frustums;
  std::vector<FrustumOrigin> origins;  ///< One for each frustum.
  /// For whole objects and a model that uses them: each point's colour in the image that sees it
  /// most squarely.
  PointColors colors;
  std::vector<SkippedBox> empty_boxes;
  std::vector<std::string> other_classes;  ///< One for each box whose class is not wanted.
};

/// Turns a frame's 2D boxes into frustums. It understands COCO's names, and any roll of a camera.
class Proposer {
 public:
  explicit Proposer(ProposerOptions options) : options_(std::move(options)) {}

  /// Cuts a frustum for each 2D box that is of a wanted class and holds a point.
  Proposals Propose(const Frame& frame, const FrameDetections& detections) const;

  const ProposerOptions& Options() const { return options_; }

 private:
  ProposerOptions options_;
};

/// A view's boxes as a model with these classes takes them: in the upright image, and through
/// FromCocoClasses().
std::vector<Detection> UprightDetections(const View& view, std::span<const Detection> detections,
                                         std::span<const std::string> classes,
                                         bool keeps_all_names);

/// One of those back in the stored image, where it was `given`.
Detection AsStored(const Straightening& straightening, Detection given, const Detection& upright);

/// Throws an InputError if a frame's frustums have so many points that they pass the limit.
void RequireFrustumPoints(const Frame& frame, std::size_t points);

/// Cuts the frustum of a box of the upright image, and fills in the origin's angle, sides and
/// points. `places` becomes the place in the view of each of the frustum's points. A box that holds
/// no point gives a frustum with none.
Frustum CutFrustumAt(const CameraView& view, const Box2d& box, double margin, FrustumOrigin& origin,
                     std::vector<std::uint32_t>& places);

}  // namespace frustum
