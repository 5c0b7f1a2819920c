#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/kitti_label.hpp"
#include "report/raster.hpp"

namespace frustum {

/// A result or a label to draw.
struct Mark {
  enum class Kind : std::uint8_t {
    kFound,
    kWeak,   ///< A result that shows only on request.
    kTruth,  ///< White and dashed, with no 2D box.
  };
  Kind kind = Kind::kFound;
  KittiLabel object;
  Rgb color{};
  std::string caption;  ///< Written at the 2D box.
  std::string details;  ///< Shown under the pointer.

  /// The SVG group that holds the mark's `shapes`.
  std::string Group(std::string_view shapes) const;
};

/// What to draw on a scene.
struct Drawing {
  std::vector<Mark> marks;  ///< The later ones lie on top.
  /// For each point of the scan, k for `colors[k - 1]`, or 0 for background. May be empty.
  std::vector<std::uint16_t> point_colors;
  std::vector<Rgb> colors;
  int dot = 2;  ///< The side of a coloured point, in pixels.

  /// Null for the background.
  const Rgb* ColorOf(std::size_t point) const {
    const std::size_t k = point < point_colors.size() ? point_colors[point] : 0;
    return k == 0 || k > colors.size() ? nullptr : &colors[k - 1];
  }
};

/// The part `window` of the camera's view, `width` pixels wide. Without an image, the background's
/// points stand in for it.
std::string CameraFigure(const Frame& frame, const View& view, const Drawing& drawing,
                         const Box2d& window, int width);

/// A square of the level frame's (x, z) plane, in metres.
struct GroundWindow {
  Eigen::Vector2d center = Eigen::Vector2d::Zero();
  double side = 1;
};

/// The square that holds the 3D boxes of the marks that are not weak, and the camera if wanted.
GroundWindow WindowAround(const Drawing& drawing, const Calibration& calibration, bool with_camera);

/// The scene from above, with the camera looking up the page.
std::string BirdsEyeFigure(const Frame& frame, const Calibration& calibration,
                           const Drawing& drawing, const GroundWindow& window, int side);

}  // namespace frustum
