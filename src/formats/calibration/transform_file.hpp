#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "formats/calibration/key_index.hpp"
#include "frustum/calibration.hpp"

// The transform between a LiDAR and a camera, as other tools write it.

namespace frustum {

enum class Direction : bool { kCameraFromLidar, kLidarFromCamera };

struct TransformFile {
  Transform camera_from_lidar = Transform::Identity();
  bool has_name = false;  ///< Whether the file knows the camera by the name that was asked for.
};

/// Reads a file's only transform, or the one under `name`. `direction` is that of the stored
/// transform, unless its key says otherwise.
TransformFile ReadTransformFile(const std::filesystem::path& path, Direction direction,
                                const std::string& name = "");

/// `camera_from_lidar`, if a key within `scope` says which way a transform goes. This and the next
/// throw OptionErrors.
std::optional<Transform> FindDirectedTransform(const Key& scope);

/// Throws an OptionError if the sensors are too far apart for a transform in metres.
void RequireMetres(const Transform& between_sensors);

/// From a matrix, a rotation vector, a quaternion, or roll, pitch and yaw.
Eigen::Matrix3d ParseRotation(const Key& key);

}  // namespace frustum
