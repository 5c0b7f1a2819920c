#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/angles.hpp"
#include "formats/calibration/rig_file.hpp"
#include "sim/pixel_rays.hpp"
#include "sim/population.hpp"

// The simulator's rig: the sensors that look at its streets.

namespace frustum {

/// A camera of a drive, with its true pose and lens.
struct MountedCamera {
  std::string name;
  Calibration calibration;                     ///< It has an image size.
  std::shared_ptr<const sim::PixelRays> rays;  ///< Null for an ideal lens.
};

/// What no rig file states of a rig, in the wider worlds. Angles are in radians.
struct RigQuirks {
  std::optional<sim::Country> country;  ///< Where it drives. Unset for anywhere but in KITTI's.
  double view_turn = 0;                 ///< From the way that the vehicle drives to the LiDAR's x.
  double half_view = kPi;  ///< The azimuth on either side beyond which no camera sees anything.
  double sway =
      0;  ///< How far each beam swings up and down as it sweeps, as in a solid-state LiDAR.
  double calibration_error = 0;  ///< The deviation of the camera's turn, beyond KITTI's.
  double most_lag = 0;           ///< Seconds between the scan and the image.
  bool is_deskewed = false;      ///< Whether the rig's motion is taken out of the scan.
};

struct SimulatedRig {
  LidarModel lidar;
  /// The camera of KITTI's layout. In a drive it takes no pictures, and only marks the vehicle's
  /// place.
  CameraModel camera;
  /// Those of a drive, sorted by name. Empty for KITTI's layout.
  std::vector<MountedCamera> cameras;
  /// A drive's LiDAR may have any axes. These are the vehicle's forward, left and up in its frame.
  Eigen::Matrix3d lidar_from_vehicle = Eigen::Matrix3d::Identity();

  /// Further LiDARs of a drive, each of the same model as the main one.
  std::vector<LidarMount> lidars{};

  RigQuirks quirks;

  bool IsDrive() const { return !cameras.empty(); }
  void Check() const;
  /// That of `camera`, for a LiDAR with the vehicle's axes.
  Calibration GetCalibration() const;
};

/// Reads the rig file of this name if there is one, and otherwise the preset. What it leaves out
/// keeps its default. The one camera of a `[camera]` table becomes a level pinhole at the same
/// place, since KITTI's calibration files have no lens.
SimulatedRig LoadSimulatedRig(const std::filesystem::path& name_or_file);

/// Writes a rig file that names no other file.
void WriteRig(const std::filesystem::path& path, SimulatedRig rig);

}  // namespace frustum
