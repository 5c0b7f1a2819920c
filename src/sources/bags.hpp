#pragma once

#include <filesystem>

// A bag is a recording of ROS. The program frustum-bag, of the Python package, turns it into a
// drive.

namespace frustum {

/// Whether the path is a ROS 1 bag, an MCAP file, or a ROS 2 bag's folder or database.
bool IsBag(const std::filesystem::path& path);

/// Throws an InputError that says how to import the path, if it is a bag.
void RefuseBag(const std::filesystem::path& path);

}  // namespace frustum
