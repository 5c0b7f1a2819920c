#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include "frustum/frame.hpp"
#include "sim/candidates.hpp"
#include "sim/lighting.hpp"
#include "sim/rig.hpp"
#include "sim/world.hpp"

namespace frustum::sim {

/// How many pixels past an image's right and bottom edges a camera may cast rays through.
inline constexpr int kPaintedMargin = 4;

/// How one body appears in the image, estimated from a grid of its pixels.
struct Appearance {
  Box2d outline;           ///< Around its pixels, hidden ones too.
  double truncation = 0;   ///< The share of its 3D box's picture that is outside the image.
  std::size_t pixels = 0;  ///< With nothing in front of it.
  std::size_t visible_pixels = 0;
  Box2d visible_outline;
};

/// Renders pixels one at a time, each the same whichever others are asked for. It casts a ray for
/// every fourth pixel of every fourth row, and for all pixels where those meet different bodies.
class Camera {
 public:
  /// The rig's one camera of KITTI's layout.
  Camera(const World& world, const SimulatedRig& rig, Random& random);
  /// One of a drive's.
  Camera(const World& world, const SimulatedRig& rig, const MountedCamera& mounted, Random& random);

  /// One for each body, filled in for those with a class.
  std::vector<Appearance> Survey() const;

  /// An image of the right size, all black.
  Image BlankImage() const;
  /// Paints one pixel, and returns the body that it shows, or kNoBody.
  int Paint(int u, int v, Image& image);
  /// Paints every pixel. `owners`, if it is given, gets what Paint() returns for each.
  Image PaintAll(std::vector<int>* owners = nullptr);

 private:
  struct Sample {
    Eigen::Vector3f color;
    int owner = kNoBody;
  };

  /// `mount` is the camera's pose in the frame of the rig's `camera`.
  Camera(const World& world, const Calibration& calibration, const Transform& mount,
         const PixelRays* rays, Random& random);
  /// Unset beyond the lens's reach.
  std::optional<Ray> RayThrough(int u, int v) const;
  const std::vector<Candidate>& CandidatesAt(int u, int v) const;
  Appearance Survey(int index) const;
  Sample Cast(int u, int v) const;
  const Sample& GridSample(int column, int row);

  const World& world_;
  int width_;
  int height_;
  const PixelRays* rays_;
  Lighting lighting_;
  Vector origin_;
  Eigen::Matrix3d axes_;
  Eigen::Matrix3d direction_from_pixel_;  // For an ideal lens.
  std::vector<Box2d> pictures_;           // Around each body's bounds, not clipped to the image.
  int tile_columns_;
  std::vector<std::vector<Candidate>> tiles_;
  int grid_columns_;
  std::vector<std::optional<Sample>> grid_;
};

struct Photo {
  Image image;
  std::vector<Appearance> appearances;  ///< One for each body, filled in for those with a class.
  std::vector<int> owners;              ///< For each pixel, the body that it shows, or kNoBody.
};

Photo TakePhoto(const World& world, const SimulatedRig& rig, Random& random);

/// Around the picture of what is in front of the camera, of a box with these corners in its frame.
Box2d ProjectCorners(const std::array<Vector, 8>& corners, const Projection& image_from_camera);

}  // namespace frustum::sim
