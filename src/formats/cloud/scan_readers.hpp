#pragma once

#include <filesystem>

#include "formats/cloud/cloud_values.hpp"

// A reader for each format of scan. ScanReader chooses among them.

namespace frustum {

/// Reads a `.pcd` or `.ply` file. Every point keeps its place, also in an organised cloud.
StoredCloud ReadCloudFile(const std::filesystem::path& path, const ScanFormat& format);

/// Reads little-endian floats with no header. Unless the format says how many make a point, there
/// are four, or five in nuScenes' `.pcd.bin`, and a file that plainly has another width is refused.
StoredCloud ReadBinScan(const std::filesystem::path& path, const ScanFormat& format);

/// Reads a NumPy array with a row for each point: x, y, z, intensity and others, or named fields.
StoredCloud ReadNpyScan(const std::filesystem::path& path, const ScanFormat& format);

/// Reads an uncompressed LAS file of version 1.0 to 1.4.
StoredCloud ReadLasScan(const std::filesystem::path& path, const ScanFormat& format);

/// Reads a table with a row for each point, whose first row may name the columns.
StoredCloud ReadTextScan(const std::filesystem::path& path, const ScanFormat& format);

}  // namespace frustum
