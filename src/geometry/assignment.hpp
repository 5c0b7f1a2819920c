#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace frustum {

/// A row and a column that may be paired, and what pairing them gains.
struct WeightedPair {
  std::size_t row = 0;
  std::size_t column = 0;
  double gain = 0;
};

/// Those of `candidates` that gain the most together, with no row or column twice, by row. One that
/// gains nothing is never chosen. The work grows with the candidates, not with rows times columns.
std::vector<WeightedPair> BestPairs(std::span<const WeightedPair> candidates);

}  // namespace frustum
