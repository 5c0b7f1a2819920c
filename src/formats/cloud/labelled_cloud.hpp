#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "frustum/object.hpp"
#include "frustum/scan.hpp"

namespace frustum {

/// A point as a labelled PCD or PLY file holds it.
struct LabelledPoint {
  std::array<float, 3> position{};
  float intensity = 0;
  std::array<std::uint8_t, 4> blue_green_red{};  ///< Its instance's colour.
  float probability = 0;
  std::uint16_t instance = 0;
  std::uint16_t class_id = 0;
};

/// `class_ids` has one for each instance.
std::vector<LabelledPoint> LabelPoints(const Scan& cloud, const FrameObjects& found,
                                       std::span<const std::uint16_t> class_ids);

/// The bytes of a binary `.pcd` or `.ply` file. PCL's writers are not used, since they map the
/// file, and crash on a full disk.
std::string FormatLabelledCloud(std::string_view extension,
                                const std::vector<LabelledPoint>& points);

}  // namespace frustum
