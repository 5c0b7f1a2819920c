#pragma once

#include <filesystem>
#include <string_view>

#include "formats/cloud/cloud_header.hpp"
#include "frustum/scan.hpp"

// The binary bodies of PCD and PLY files. Both functions fill a cloud that has room for the
// header's points and wanted fields.

namespace frustum {

void DecodePcdBody(const CloudHeader& header, std::string_view body,
                   const std::filesystem::path& path, Scan& cloud);
void DecodePlyBody(const CloudHeader& header, std::string_view body,
                   const std::filesystem::path& path, Scan& cloud);

}  // namespace frustum
