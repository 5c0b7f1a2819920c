#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <unordered_map>
#include <vector>

#include "frustum/calibration.hpp"

// What is needed of nuScenes' tables, joined. A sample is nuScenes' word for a labelled frame. The
// sweeps between the samples are passed over as the tables stream by.

namespace frustum::nuscenes {

/// A sensor as it was mounted in one recording.
struct Mount {
  std::string channel;  ///< Such as CAM_FRONT.
  bool is_camera = false;
  bool is_lidar = false;
  Transform ego_from_sensor = Transform::Identity();
  Eigen::Matrix3d camera_matrix = Eigen::Matrix3d::Identity();
  Lens lens;
};

/// One scan or image.
struct Capture {
  std::size_t mount = 0;  ///< A place in Tables::mounts.
  std::string file;       ///< Within the root.
  double seconds = 0;
  int width = 0;
  int height = 0;
  Transform world_from_ego = Transform::Identity();
};

struct Sample {
  std::string scene;  ///< Such as scene-0103.
  std::vector<Capture> captures;
};

struct Tables {
  std::vector<Mount> mounts;
  std::unordered_map<std::string, Sample> samples;  ///< By token.
};

Tables ReadTables(const std::filesystem::path& folder);

/// A labelled box in the world, kept small because there are over a million.
struct Annotation {
  Eigen::Vector3d center;
  std::array<float, 3> size{};      ///< Length, width and height.
  std::array<float, 4> rotation{};  ///< x, y, z and w.
  std::uint32_t class_index = 0;
  int track = 0;  ///< Its instance's row in the table, from 1.
};

struct Annotations {
  std::vector<std::string> classes;
  std::unordered_map<std::string, std::vector<Annotation>> of_sample;  ///< By token.
};

Annotations ReadAnnotations(const std::filesystem::path& folder);

}  // namespace frustum::nuscenes
