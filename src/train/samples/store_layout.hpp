#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>

#include <highfive/H5File.hpp>

#include "core/kitti_box.hpp"
#include "frustum/boxes.hpp"
#include "frustum/calibration.hpp"

// What the stores' writers and readers share.

namespace frustum::store_layout {

inline constexpr const char* kFormat = "frustum-store";
inline constexpr int kVersion = 2;
inline constexpr const char* kScanFormat = "frustum-scan-store";
inline constexpr int kScanVersion = 1;

/// A dataset with one row for each scene, object or point. A width of 1 is stored as 1-D.
template <typename Value>
struct Column {
  const char* name;
  std::size_t width = 1;
};

inline constexpr Column<std::string> kSceneId{"scenes/id"};
inline constexpr Column<std::uint8_t> kSceneForTraining{"scenes/for_training"};
inline constexpr Column<std::uint8_t> kSceneForValidation{"scenes/for_validation"};
inline constexpr Column<std::uint64_t> kSceneFingerprint{"scenes/fingerprint"};
inline constexpr Column<std::uint64_t> kObjectScene{"objects/scene"};
inline constexpr Column<std::int32_t> kObjectClass{"objects/class"};
inline constexpr Column<std::uint64_t> kObjectOffset{"objects/offset"};
inline constexpr Column<std::uint64_t> kObjectInsideCount{"objects/inside_count"};
inline constexpr Column<double> kObjectAngle{"objects/angle"};
inline constexpr Column<double> kObjectRayStep{"objects/ray_step"};
inline constexpr Column<double> kObjectBox2d{"objects/box2d", 4};
inline constexpr Column<double> kObjectImageBounds{"objects/image_bounds", 4};
inline constexpr Column<double> kObjectBox3d{"objects/box3d", 7};
// Version 1 lacks these two.
inline constexpr Column<double> kObjectProjection{"objects/projection", 12};
inline constexpr Column<std::uint8_t> kObjectCutSides{"objects/cut_sides", 4};
inline constexpr Column<float> kPointChannels{"points/channels", 9};
inline constexpr Column<std::uint8_t> kPointForeground{"points/foreground"};

inline std::array<double, 4> RowOf(const Box2d& box) {
  return {box.left, box.top, box.right, box.bottom};
}
inline Box2d Box2dOf(const double* row) { return {row[0], row[1], row[2], row[3]}; }

inline std::array<double, 7> RowOf(const KittiBox& box) {
  const Eigen::Vector3d& at = box.bottom_center;
  return {at.x(), at.y(), at.z(), box.length, box.width, box.height, box.heading};
}
inline KittiBox Box3dOf(const double* row) {
  return {{row[0], row[1], row[2]}, row[3], row[4], row[5], row[6]};
}

using ProjectionRows = Eigen::Matrix<double, 3, 4, Eigen::RowMajor>;
inline std::array<double, 12> RowOf(const Projection& projection) {
  std::array<double, 12> row{};
  ProjectionRows::Map(row.data()) = projection;
  return row;
}

/// HDF5 takes one call at a time in a process, destructors too: hold this around each.
[[nodiscard]] inline std::unique_lock<std::recursive_mutex> LockHdf5() {
  static std::recursive_mutex mutex;
  std::unique_lock lock(mutex);
  // Its exit handler would flush a file whose writing has failed, and crash on it.
  [[maybe_unused]] static const herr_t kOnce = H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);  // Errors are thrown, not printed.
  return lock;
}

/// File locks fail on NFS and read-only mounts, and a store never changes once it has its name.
inline HighFive::FileAccessProps WithoutLocking() {
  auto access = HighFive::FileAccessProps::Empty();
  H5Pset_file_locking(access.getId(), false, true);
  return access;
}

}  // namespace frustum::store_layout
