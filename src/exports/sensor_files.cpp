#include "exports/sensor_files.hpp"

#include <vector>

#include <fmt/format.h>

#include "formats/image/image_file.hpp"
#include "io/files.hpp"

namespace frustum::exports {
namespace {

std::vector<Eigen::Vector4f> FiniteRows(const Scan& cloud, const Eigen::Matrix3f& turn,
                                        float full_intensity) {
  std::vector<Eigen::Vector4f> rows;
  for (std::size_t k = 0; k < cloud.points.size(); ++k) {
    const Eigen::Vector3f point = turn * cloud.points[k];
    if (!point.allFinite()) continue;
    rows.emplace_back(point.x(), point.y(), point.z(),
                      cloud.intensities.empty() ? 0 : full_intensity * cloud.intensities[k]);
  }
  return rows;
}

}  // namespace

std::string FormatFloatPcd(const Scan& cloud, float full_intensity) {
  const std::vector<Eigen::Vector4f> rows =
      FiniteRows(cloud, Eigen::Matrix3f::Identity(), full_intensity);
  return fmt::format(
             "VERSION 0.7\nFIELDS x y z intensity\nSIZE 4 4 4 4\nTYPE F F F F\nCOUNT 1 1 1 1\n"
             "WIDTH {0}\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {0}\nDATA binary\n",
             rows.size())
      .append(BytesOf(rows));
}

std::string FormatNpy(const Scan& cloud, const Eigen::Matrix3d& turn) {
  // Version 1.0, and a header of 118 bytes, after which the numbers start at byte 128.
  constexpr std::string_view kStart("\x93NUMPY\x01\x00\x76\x00", 10);
  const std::vector<Eigen::Vector4f> rows = FiniteRows(cloud, turn.cast<float>(), 1);
  const std::string header =
      fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, 4), }}", rows.size());
  return std::string(kStart).append(fmt::format("{:<117}\n", header)).append(BytesOf(rows));
}

std::string ImageExtension(const std::filesystem::path& image) {
  return LowerExtension(image) == ".png" ? ".png" : ".jpg";
}

std::string ImageBytes(const std::filesystem::path& image, std::string_view extension) {
  constexpr int kQuality = 95;
  return ImageExtension(image) == extension ? ReadFile(image, 8 * kMaxImagePixels)
                                            : EncodeJpeg(ReadImage(image), kQuality);
}

}  // namespace frustum::exports
