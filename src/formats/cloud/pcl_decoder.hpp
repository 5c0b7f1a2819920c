#pragma once

#include <filesystem>

#include "formats/cloud/cloud_header.hpp"
#include "formats/cloud/cloud_values.hpp"
#include "frustum/scan.hpp"
#include "io/extensions.hpp"

// What the readers of PCD and PLY files leave to PCL. This header does not include PCL.

namespace frustum {

struct PclDecoder {
  static constexpr Extension kExtension{"pcl", "PCL", "FRUSTUM_WITH_PCL"};

  /// Returns the number of bytes that it wrote, which is 0 if the input is damaged.
  unsigned (*unpack_lzf)(const void* packed, unsigned packed_bytes, void* out, unsigned out_bytes);
  /// Fills a cloud that has room for the header's points and wanted fields.
  void (*decode_ply)(const CloudHeader& header, const std::filesystem::path& path, Scan& cloud);
};

}  // namespace frustum
