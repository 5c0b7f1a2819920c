#include <algorithm>

#include "formats/cloud/scan_readers.hpp"
#include "io/files.hpp"
#include "io/text.hpp"

namespace frustum {
namespace {

float FloatAt(const std::string& bytes, std::size_t index) {
  float value = 0;
  std::memcpy(&value, &bytes[index * sizeof(float)], sizeof(float));
  return value;
}

// Neighbouring points are alike, so values differ least from those one true width further on.
// Returns the given width, unless another fits far better.
int LikelyWidth(InputFile& file, int given_width) {
  const std::size_t count = std::min<std::size_t>(file.Size() / sizeof(float), 4096);
  if (count < 1024) return given_width;
  std::string bytes(count * sizeof(float), '\0');
  file.Read(0, bytes);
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
    const bool divides = file.Size() % (width * sizeof(float)) == 0;
    if (divides && roughness(width) < given / 3) return width;
  }
  return given_width;
}

bool SwingLikeCoordinates(std::span<const float> intensities) {
  const auto count = [&](float sign) {
    return std::ranges::count_if(intensities, [sign](float value) { return sign * value > 1.5F; });
  };
  return count(-1) * 20 > std::ssize(intensities) && count(1) * 10 > std::ssize(intensities);
}

// In blocks that stay in the cache. `intensities` may be empty.
void ReadPoints(InputFile& file, std::size_t point_bytes, std::span<Eigen::Vector3f> points,
                std::span<float> intensities) {
  constexpr std::size_t kBlockPoints = 8192;
  std::string block;
  for (std::size_t first = 0; first < points.size(); first += kBlockPoints) {
    const std::size_t end = std::min(first + kBlockPoints, points.size());
    block.resize((end - first) * point_bytes);
    file.Read(first * point_bytes, block);
    const char* bytes = block.data();
    for (std::size_t i = first; i < end; ++i, bytes += point_bytes) {
      std::memcpy(points[i].data(), bytes, 3 * sizeof(float));
      if (!intensities.empty())
        std::memcpy(&intensities[i], bytes + 3 * sizeof(float), sizeof(float));
    }
  }
}

}  // namespace

StoredCloud ReadBinScan(const std::filesystem::path& path, const ScanFormat& format) {
  const bool may_be_nuscenes = Lowered(path.native()).ends_with(".pcd.bin");
  int width = format.point_width.value_or(4);
  InputFile file(path, kMaxPointsPerScan * width * sizeof(float));
  const int likely = LikelyWidth(file, width);
  StoredCloud stored;
  if (may_be_nuscenes && format.point_width.value_or(likely) == 5) {
    width = 5;
    stored.type_max = format.point_width ? 0 : 255;
  }
  if (likely != width && !format.point_width) {
    throw InputError(path, fmt::format("its points seem to have {0} floats, not 4: pass "
                                       "--point-width {0}, or --point-width 4 if 4 is right",
                                       likely));
  }
  // Where beams are interleaved, every second point is the more alike.
  if (likely % width != 0) {
    stored.doubt =
        fmt::format("its points seem to have {} floats, but are read as {}", likely, width);
  }
  const std::size_t point_bytes = width * sizeof(float);
  if (file.Size() % point_bytes != 0) {
    throw InputError(path,
                     fmt::format("{} bytes are left over after {} points of {} floats: the file is "
                                 "truncated, or {}",
                                 file.Size() % point_bytes, file.Size() / point_bytes, width,
                                 format.point_width ? "has points of another width"
                                                    : "needs another --point-width"));
  }
  Scan& cloud = stored.cloud;
  cloud.points.resize(file.Size() / point_bytes);
  if (width > 3 && format.intensity_field != "none") cloud.intensities.resize(cloud.points.size());
  ReadPoints(file, point_bytes, cloud.points, cloud.intensities);
  if (!SwingLikeCoordinates(cloud.intensities)) return stored;
  stored.doubt = "its intensities swing far above and below zero, as coordinates do";
  if (format.point_width) return stored;
  throw InputError(
      path, stored.doubt + ": it needs another --point-width, or is not made of 32-bit floats");
}

}  // namespace frustum
