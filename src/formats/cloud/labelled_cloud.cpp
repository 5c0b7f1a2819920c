#include "formats/cloud/labelled_cloud.hpp"

#include <fmt/format.h>

#include "core/colors.hpp"
#include "io/files.hpp"

namespace frustum {
namespace {

static_assert(sizeof(LabelledPoint) == 28);

constexpr std::string_view kPcdHeader = R"(# .PCD v0.7 - Point Cloud Data file format
VERSION 0.7
FIELDS x y z intensity rgb probability instance class
SIZE 4 4 4 4 4 4 2 2
TYPE F F F F F F U U
COUNT 1 1 1 1 1 1 1 1
WIDTH {0}
HEIGHT 1
VIEWPOINT 0 0 0 1 0 0 0
POINTS {0}
DATA binary
)";

// CloudCompare loads only the properties whose names start with `scalar_`, and drops that start.
constexpr std::string_view kPlyHeader = R"(ply
format binary_little_endian 1.0
element vertex {0}
property float x
property float y
property float z
property float scalar_intensity
property uchar red
property uchar green
property uchar blue
property float scalar_probability
property int scalar_instance
property int scalar_class
end_header
)";

template <typename Value>
void Append(std::string& bytes, const Value& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

std::string FormatPly(const std::vector<LabelledPoint>& points) {
  std::string bytes = fmt::format(kPlyHeader, points.size());
  for (const LabelledPoint& point : points) {
    const auto& color = point.blue_green_red;
    Append(bytes, point.position);
    Append(bytes, point.intensity);
    Append(bytes, std::array{color[2], color[1], color[0]});
    Append(bytes, point.probability);
    Append(bytes, std::array<std::int32_t, 2>{point.instance, point.class_id});
  }
  return bytes;
}

}  // namespace

std::vector<LabelledPoint> LabelPoints(const Scan& cloud, const FrameObjects& found,
                                       std::span<const std::uint16_t> class_ids) {
  std::vector<LabelledPoint> points(cloud.points.size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    const std::uint16_t instance = found.point_instances[i];
    const Rgb color = instance == 0 ? kBackgroundColor : ObjectColor(found, instance - 1);
    points[i] = {{cloud.points[i].x(), cloud.points[i].y(), cloud.points[i].z()},
                 cloud.intensities.empty() ? 0 : cloud.intensities[i],
                 {color[2], color[1], color[0], 0},
                 found.point_probabilities[i],
                 instance,
                 instance == 0 ? std::uint16_t{0} : class_ids[instance - 1]};
  }
  return points;
}

std::string FormatLabelledCloud(std::string_view extension,
                                const std::vector<LabelledPoint>& points) {
  return extension == ".ply" ? FormatPly(points)
                             : fmt::format(kPcdHeader, points.size()).append(BytesOf(points));
}

}  // namespace frustum
