#pragma once

#include <filesystem>

// A bag is a recording of ROS. The program frustum-bag, of the Python package, turns it into a
// drive.

namespace frustum {

/// Whether the path is a bag's file, or a folder that has such files and is no drive.
bool IsBag(const std::filesystem::path& path);

/// Throws an InputError that says how to import the path, if it is a bag.
void RefuseBag(const std::filesystem::path& path);

}  // namespace frustum
