#pragma once

#include <filesystem>
#include <string>

#include "frustum/scan.hpp"

// Scans and images as the annotation tools read them. Points that are not finite are left out.

namespace frustum::exports {

/// A binary PCD file of four floats a point, with intensities from 0 to `full_intensity`.
std::string FormatFloatPcd(const Scan& cloud, float full_intensity);

/// A NumPy file of four floats a point, with the points turned by `turn`.
std::string FormatNpy(const Scan& cloud, const Eigen::Matrix3d& turn);

/// `.png` or `.jpg`.
std::string ImageExtension(const std::filesystem::path& image);
/// The file itself or, if it is a PNG file and `extension` is `.jpg`, its picture as a JPEG file.
std::string ImageBytes(const std::filesystem::path& image, std::string_view extension);

}  // namespace frustum::exports
