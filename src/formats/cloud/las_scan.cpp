#include <array>

#include "formats/cloud/scan_readers.hpp"
#include "io/files.hpp"

namespace frustum {
namespace {

// Places in the header, as the ASPRS specifies them.
constexpr std::size_t kMinorVersionAt = 25;
constexpr std::size_t kPointStartAt = 96;
constexpr std::size_t kPointFormatAt = 104;
constexpr std::size_t kPointBytesAt = 105;
constexpr std::size_t kCountAt = 107;
constexpr std::size_t kScalesAt = 131;
constexpr std::size_t kOffsetsAt = 155;
constexpr std::size_t kLeastHeaderBytes = 227;
constexpr std::size_t kLargeCountAt = 247;  // From version 1.4 on.

// Every point format starts with x, y, z and the intensity, and has at least this size.
constexpr double kLeastPointBytes = 20;

}  // namespace

StoredCloud ReadLasScan(const std::filesystem::path& path, const ScanFormat& format) {
  const std::string file = ReadFile(path, kMaxCloudBytes);
  if (file.size() < kLeastHeaderBytes || !file.starts_with("LASF")) {
    throw InputError(path, "has no LAS header: it is truncated, or of another format");
  }
  if ((file[kPointFormatAt] & 0xC0) != 0) {
    throw InputError(path,
                     "is compressed LAS, which is not read: convert it, as with pdal translate "
                     "scan.laz scan.las");
  }
  const bool has_large_count = file[kMinorVersionAt] >= 4 && file.size() >= kLargeCountAt + 8;
  double count = LoadValue<std::uint32_t>(&file[kCountAt]);
  if (count == 0 && has_large_count) count = LoadValue<std::uint64_t>(&file[kLargeCountAt]);
  const double start = LoadValue<std::uint32_t>(&file[kPointStartAt]);
  const double stride = LoadValue<std::uint16_t>(&file[kPointBytesAt]);
  if (count > kMaxPointsPerScan) {
    throw InputError(path, fmt::format("has more points than the limit of {}", kMaxPointsPerScan));
  }
  if (start < kLeastHeaderBytes || stride < kLeastPointBytes ||
      start + count * stride > static_cast<double>(file.size())) {
    throw InputError(path, fmt::format("declares {} points of {} bytes from byte {} on, but has {} "
                                       "bytes: it is truncated or damaged",
                                       count, stride, start, file.size()));
  }
  const std::array<CloudField, 4> fields{{{"x"}, {"y"}, {"z"}, {"intensity", 'U', 2}}};
  const std::vector<std::size_t> wanted = FindWantedFields(fields, format, path);
  StoredCloud stored = StoredCloud::For(static_cast<std::size_t>(count), fields, wanted);
  for (std::size_t i = 0; i < stored.cloud.points.size(); ++i) {
    const char* point = &file[static_cast<std::size_t>(start + static_cast<double>(i) * stride)];
    for (std::size_t axis = 0; axis < 3; ++axis) {
      SetCloudValue(stored.cloud, i, axis,
                    LoadValue<std::int32_t>(point + 4 * axis) *
                            LoadValue<double>(&file[kScalesAt + 8 * axis]) +
                        LoadValue<double>(&file[kOffsetsAt + 8 * axis]));
    }
    if (wanted.size() > 3) SetCloudValue(stored.cloud, i, 3, LoadValue<std::uint16_t>(point + 12));
  }
  return stored;
}

}  // namespace frustum
