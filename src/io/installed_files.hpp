#pragma once

#include <filesystem>

// The files that are installed with frustum. They are looked for beside the program or the library
// that holds this code, so an installation can be moved.

namespace frustum {

/// The installed copy of `data`.
std::filesystem::path BundledData();

/// The folder of the shared libraries.
std::filesystem::path LibraryFolder();

/// Whether pip installed this copy, which then cannot train, and has no GPU code and no viewer.
bool IsPythonPackage();

/// Tells a user of that package how to get what it lacks.
inline constexpr const char* kHowToGetFullBuild =
    "run scripts/build in a clone of frustum's repository, and use the programs in build/bin";

}  // namespace frustum
