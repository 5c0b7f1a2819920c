#pragma once

#include <vector>

#include "kernels/sparse_conv.hpp"
#include "scan/pillars.hpp"

namespace frustum {

/// The occupied cells of a grid at one resolution, and how the kernels connect them.
struct CellLevel {
  std::vector<CellKey> keys;
  /// The nine taps of a 3 x 3 kernel, by rows. The middle one is that of a 1 x 1 kernel.
  std::vector<TapLinks> around;
  /// The four taps of a 2 x 2 kernel, from the finer level's cells to these. Empty for the finest.
  std::vector<TapLinks> from_finer;
};

/// Each level has cells twice as wide as the last. `keys` ascend, and are those of the first.
std::vector<CellLevel> MakeCellPyramid(std::vector<CellKey> keys, std::size_t levels);

}  // namespace frustum
