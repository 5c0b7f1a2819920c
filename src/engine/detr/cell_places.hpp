#pragma once

#include <cstdint>
#include <vector>

namespace frustum {

/// The code of each cell's place, which DETR's attention adds to its queries and keys: rows x
/// columns x width values, of which the first half tell the row.
std::vector<float> CellPlaces(std::int64_t rows, std::int64_t columns, std::int64_t width);

}  // namespace frustum
