#pragma once

#include <array>
#include <cstdint>

#include <Eigen/Geometry>

namespace frustum {

// These types are unaligned, so that their layout does not depend on the caller's SIMD flags.
using Projection = Eigen::Matrix<double, 3, 4, Eigen::DontAlign>;
using Transform = Eigen::Transform<double, 3, Eigen::AffineCompact, Eigen::DontAlign>;

/// The height of KITTI's camera above the road, in metres.
inline constexpr double kKittiCameraHeight = 1.65;

/// The distortion of a lens, in OpenCV's pinhole or fisheye model.
struct Lens {
  enum class Model : std::uint8_t {
    kPinhole,  ///< k1, k2, p1, p2, k3, k4, k5, k6: ROS's `plumb_bob` and `rational_polynomial`.
    kFisheye,  ///< k1, k2, k3, k4: ROS's `equidistant`.
  };
  Model model = Model::kPinhole;
  std::array<double, 8> distortion{};
  std::array<double, 4> thin_prism{};  ///< OpenCV's s1 to s4, for the pinhole model.

  bool IsIdeal() const { return *this == Lens(); }
  bool operator==(const Lens&) const = default;
};

/// How LiDAR points map to one camera's pixels. The camera frame has x right, y down and z forward.
/// A transform `a_from_b` takes points from frame b to frame a.
struct Calibration {
  Projection image_from_camera = Projection::Identity();
  Transform camera_from_lidar = Transform::Identity();
  /// The level frame is the frame that the camera would have if it were upright and at KITTI's
  /// height. Objects stand upright in the level frame, and their headings turn about its y axis.
  Transform level_from_camera = Transform::Identity();
  /// Pass images and 2D boxes with this distortion still in them. Do not undistort them first.
  Lens lens;
  /// The image size that the camera was calibrated at, or 0 if the size is not known.
  int image_width = 0;
  int image_height = 0;
  /// Set if only the image says that an axis other than z is up. The camera may be the one that is
  /// turned, so the ground in a scan has the last word.
  bool guesses_up = false;
};

/// The measurements of one camera and one LiDAR, from which MakeCalibration() makes a Calibration.
struct RigGeometry {
  Eigen::Matrix3d camera_matrix = Eigen::Matrix3d::Identity();  ///< OpenCV's K, in pixels.
  Transform camera_from_lidar = Transform::Identity();          ///< In metres.
  Lens lens;
  /// The upward direction in the LiDAR frame. If you leave it zero, GuessUp() finds it.
  Eigen::Vector3d lidar_up = Eigen::Vector3d::Zero();
  double lidar_height = 1.73;  ///< Above the road, in metres.
};

/// Makes a rig's calibration, including its level frame. Throws an OptionError if no real rig could
/// have these numbers.
Calibration MakeCalibration(const RigGeometry& rig);

/// Throws an OptionError unless every number is finite, the projection is a valid camera matrix,
/// and both transforms are rigid motions.
void CheckCalibration(const Calibration& calibration);

/// Guesses the upward direction in the LiDAR frame. Returns the z axis, unless that is over 60
/// degrees from the image's upward direction and another axis, with its sign, is within 30.
Eigen::Vector3d GuessUp(const Transform& camera_from_lidar);

/// Returns the rotation that makes a camera upright, taking the LiDAR's z axis as up. A tilt under
/// 2 degrees is not corrected, because KITTI's labels stand upright in a camera that is tilted by
/// about 1 degree. A tilt over 45 degrees is not corrected either, because it means that the
/// LiDAR's z axis is not vertical.
Transform LevelFromCamera(const Transform& camera_from_lidar);

}  // namespace frustum
