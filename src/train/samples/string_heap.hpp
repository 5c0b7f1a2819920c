#pragma once

#include <filesystem>

namespace frustum {

/// Throws an Error if a heap of strings in an HDF5 file is damaged. Those heaps have no checksum,
/// and HDF5 loops forever on one that holds zeros.
void CheckStringHeaps(const std::filesystem::path& path);

}  // namespace frustum
