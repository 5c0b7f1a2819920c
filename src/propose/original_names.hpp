#pragma once

#include "propose/box_files.hpp"

namespace frustum {

/// Lets the boxes that Roboflow or Label Studio exported also be found by their image's original
/// name. These tools add a hash to it. `names` are all that `files` has, and `origin` is their
/// place.
BoxFiles WithOriginalNames(BoxFiles files, const std::vector<std::string>& names,
                           const std::filesystem::path& origin);

}  // namespace frustum
