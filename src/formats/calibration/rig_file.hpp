#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/sweep.hpp"
#include "formats/calibration/camera_file.hpp"
#include "formats/cloud/scan_format.hpp"
#include "frustum/frame.hpp"
#include "io/settings.hpp"

// A rig is a vehicle's sensors: one LiDAR and any number of cameras. A rig file describes it.

namespace frustum {

inline constexpr int kRigVersion = 4;
/// The most seconds by which a camera's clock may be off.
inline constexpr double kMostTimeOffset = 60;

/// A spinning LiDAR with x forward, y left and z up. The defaults are near KITTI's HDL-64E.
struct LidarModel {
  int beams = 64;
  /// In degrees. The first and last are those of the outer beams; the beams between are spread
  /// evenly from one value to the next.
  std::vector<double> elevations{1.95, -8.85, -24.4};
  int azimuth_steps = 2000;  ///< Firings a turn.
  double height = 1.73;      ///< Above the road, in metres.
  double max_range = 80;
  double range_noise = 0.015;  ///< The standard deviation, in metres.
  double dropout = 0.015;      ///< The chance that a return is lost, on any surface.
  /// Where the beams start, in metres above the origin. The beams are shared evenly among these.
  std::vector<double> beam_heights{0.203, 0.123};
  /// The deviation of each beam's own steady error, as a multiple of `range_noise`.
  double calibration_error = 1.2;

  /// In radians.
  double Elevation(int beam) const;
  double BeamHeight(int beam) const;
};

/// A level pinhole camera that looks along the LiDAR's x. The defaults are near KITTI's.
struct CameraModel {
  int width = 1242;
  int height = 375;
  std::vector<double> focal_length{721.5, 721.5};
  std::vector<double> principal_point{609.6, 172.9};
  std::vector<double> position{0.27, 0, -0.08};  ///< In the LiDAR frame.

  Transform CameraFromLidar() const;
};

/// What a rig file states of one camera. The values that it leaves out are empty or zero.
struct RigCamera {
  /// Whether it stands for the camera of a rig file that describes none.
  bool IsBlank() const;

  std::string name;  ///< Empty for the table `[camera]`.
  CameraModel model{0, 0, {}, {}, {}};
  std::string calibration;
  CameraChoice choice;

  NumbersOrText camera_from_lidar;
  NumbersOrText lidar_from_camera;
  /// How many seconds after its scan the image that goes with that scan was really taken.
  double time_offset = 0;
};

/// What a rig file states of a LiDAR other than the main one.
struct RigLidar {
  std::string name;
  NumbersOrText main_from_lidar{};
};

struct RigFile {
  std::filesystem::path origin;
  std::string text{};  ///< Empty if the file is not TOML.
  LidarModel lidar;
  NumbersOrText lidar_up;
  bool left_handed = false;
  ScanFormat scan_format;
  std::vector<RigCamera> cameras;  ///< Sorted by name. There is at least one.
  std::vector<RigLidar> lidars{};  ///< Sorted by name.

  /// Reads the files that the rig file names, and throws an
  /// InputError if they and it do not say enough.
  Rig Read(Reporter& reporter) const;
  /// The same for the further LiDARs.
  std::vector<LidarMount> ReadLidars() const;
  /// The calibration files that the rig file names.
  std::vector<std::filesystem::path> NamedFiles() const;
};

/// The keys of version 1 in the table `[lidar]`, and in the table `[camera]`.
Settings BindLidar(LidarModel& lidar);
Settings BindCamera(CameraModel& camera, const std::string& table = "camera");

/// The rigs of data/rigs, which are built in.
std::vector<std::string> RigPresetNames();

/// Reads the file of this name if there is one, and otherwise the preset. A YAML, JSON, XML or text
/// file is taken as a rig file that only names it as its calibration.
RigFile LoadRigFile(const std::filesystem::path& name_or_file);

}  // namespace frustum
