#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

// An export's folder has a hidden record of the scans that its boxes belong to. It keeps another
// recording out of the folder, and the folder's labels away from another recording.

namespace frustum {

/// ScanChecksum() by the frame's id.
using ExportedScans = std::map<std::string, std::string>;

std::filesystem::path ExportedScansPath(const std::filesystem::path& folder);
/// Empty if the folder has no record.
ExportedScans ReadExportedScans(const std::filesystem::path& folder);
std::string FormatExportedScans(const ExportedScans& scans);

/// A user's text, such as a frame's id, as the name of one file in an export.
std::string FileNameFor(std::string_view text);

}  // namespace frustum
