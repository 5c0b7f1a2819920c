#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/cloud/scan_format.hpp"

// The headers of PCD and PLY files. They are checked against the file's size before any memory is
// set aside for the points that they declare.

namespace frustum {

/// For a file, and for its points once they are decompressed.
inline constexpr std::size_t kMaxCloudBytes = std::size_t{1} << 30;
inline constexpr std::size_t kMaxCloudHeaderBytes = std::size_t{1} << 16;

struct CloudField {
  std::string name;
  char type = 'F';  ///< F for floating point, U for unsigned, I for signed.
  std::size_t size = 4;
  std::size_t count = 1;
};

struct CloudHeader {
  enum class Encoding : std::uint8_t { kText, kBinary, kCompressed };

  std::vector<CloudField> fields;
  std::size_t points = 0;
  Encoding encoding = Encoding::kText;
  bool is_big_endian = false;
  std::size_t bytes = 0;  ///< Where the body starts.
  std::size_t lines = 0;  ///< The same, in lines.
  /// The entries of a PLY file's other elements, such as faces, before and after the points.
  std::size_t entries_before = 0;
  std::size_t entries_after = 0;
  /// The places in `fields` of x, y, z and, if there is one, the intensity.
  std::vector<std::size_t> wanted;

  std::size_t PointBytes() const;
};

/// The places of x, y, z and, if there is one, the intensity.
std::vector<std::size_t> FindWantedFields(std::span<const CloudField> fields,
                                          const ScanFormat& format,
                                          const std::filesystem::path& origin);

/// Both throw unless the file is large enough for the points that it declares.
CloudHeader ParsePcdHeader(std::string_view file, const ScanFormat& format,
                           const std::filesystem::path& origin);
CloudHeader ParsePlyHeader(std::string_view file, const ScanFormat& format,
                           const std::filesystem::path& origin);

}  // namespace frustum
