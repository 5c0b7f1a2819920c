#include "io/scan_file.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/options.hpp"
#include "io/files.hpp"

namespace frustum {
namespace {

constexpr int kMaxPointWidth = 16;

float FloatAt(const std::string& bytes, std::size_t index) {
  float value = 0;
  std::memcpy(&value, &bytes[index * sizeof(float)], sizeof(float));
  return value;
}

// Neighbouring points are alike, so values differ least from those one true width further on.
// Returns advice when another width fits far better than the given one, else nothing.
std::string SuggestWidth(const std::string& bytes, int given_width) {
  const std::size_t count = std::min<std::size_t>(bytes.size() / sizeof(float), 4096);
  if (count < 1024) return "";
  const auto roughness = [&](int width) {
    double sum = 0;
    for (std::size_t i = 0; i + kMaxPointWidth < count; ++i) {
      const float step = std::abs(FloatAt(bytes, i) - FloatAt(bytes, i + width));
      if (!std::isnan(step)) sum += std::min(step, 100.0F);
    }
    return sum;
  };
  const double given = roughness(given_width);
  for (int width = 3; width <= 8; ++width) {
    const bool divides = bytes.size() % (width * sizeof(float)) == 0;
    if (divides && roughness(width) < given / 3) {
      return fmt::format("its points seem to have {0} floats, not {1}: pass --point-width {0}",
                         width, given_width);
    }
  }
  return "";
}

void CheckIntensityScale(const PointCloud& cloud, const ScanFormat& format,
                         const std::filesystem::path& path) {
  // Some sensors overshoot on reflectors, so only many points far above the scale are a sign.
  std::size_t above = 0;
  std::size_t below = 0;
  float largest = 0;
  for (const float intensity : cloud.intensities) {
    if (intensity < -1.5F) ++below;
    if (!std::isfinite(intensity) || intensity <= 1.5F) continue;
    ++above;
    largest = std::max(largest, intensity);
  }
  if (above * 10 <= cloud.intensities.size()) return;
  if (below * 20 > cloud.intensities.size()) {
    throw InputError(path,
                     "its intensities swing far above and below zero, as coordinates do: it needs "
                     "another --point-width, or is not made of 32-bit floats");
  }
  throw InputError(path, fmt::format("intensities reach {:.6g} where at most {} was expected: pass "
                                     "the sensor's full scale, as in --intensity-max 255",
                                     largest * format.intensity_max, format.intensity_max));
}

}  // namespace

void ScanFormat::Check() const {
  RequireInRange("--point-width", point_width, 3, kMaxPointWidth);
  RequireInRange("--intensity-max", intensity_max, 1e-6, 1e12);
}

PointCloud ReadScan(const std::filesystem::path& path, const ScanFormat& format) {
  const std::size_t width = format.point_width;
  const std::size_t point_bytes = width * sizeof(float);
  const std::string bytes = ReadFile(path, kMaxPointsPerScan * point_bytes);
  if (const std::string advice = SuggestWidth(bytes, format.point_width); !advice.empty()) {
    throw InputError(path, advice);
  }
  if (bytes.size() % point_bytes != 0) {
    throw InputError(path,
                     fmt::format("{} bytes are left over after {} points of {} floats: the "
                                 "file is truncated, or needs another --point-width",
                                 bytes.size() % point_bytes, bytes.size() / point_bytes, width));
  }

  PointCloud cloud;
  cloud.points.resize(bytes.size() / point_bytes);
  if (width > 3) cloud.intensities.resize(cloud.points.size());
  const auto intensity_max = static_cast<float>(format.intensity_max);
  for (std::size_t i = 0; i < cloud.points.size(); ++i) {
    std::memcpy(cloud.points[i].data(), &bytes[i * point_bytes], 3 * sizeof(float));
    if (width > 3) cloud.intensities[i] = FloatAt(bytes, i * width + 3) / intensity_max;
  }
  CheckIntensityScale(cloud, format, path);
  return cloud;
}

void WriteScan(const std::filesystem::path& path, const PointCloud& cloud) {
  std::vector<float> values;
  values.reserve(4 * cloud.points.size());
  for (std::size_t i = 0; i < cloud.points.size(); ++i) {
    values.insert(values.end(), cloud.points[i].begin(), cloud.points[i].end());
    values.push_back(cloud.intensities.empty() ? 0 : cloud.intensities[i]);
  }
  WriteFile(path, BytesOf(values));
}

}  // namespace frustum
