#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>

#include "io/text.hpp"

namespace frustum {

/// Visits the rows of a table, whose cells may have commas or semicolons between them. `names` are
/// those of its header, in lower case and without units in brackets, or none. The header is the
/// last line before the rows, if that has a cell for each column. It may be a comment.
void ForEachRow(
    const std::filesystem::path& path,
    const std::function<void(const TextLine& row, std::span<const std::string> names)>& visit);

}  // namespace frustum
