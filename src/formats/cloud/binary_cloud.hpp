#pragma once

#include <filesystem>
#include <string_view>

#include "formats/cloud/cloud_values.hpp"

// The binary bodies of PCD and PLY files. Both functions fill a cloud that has room for the
// header's points and wanted fields.

namespace frustum {

void DecodePcdBody(const CloudHeader& header, std::string_view body,
                   const std::filesystem::path& path, StoredCloud& stored);
void DecodePlyBody(const CloudHeader& header, std::string_view body,
                   const std::filesystem::path& path, StoredCloud& stored);

}  // namespace frustum
