#pragma once

#include <algorithm>
#include <vector>

namespace frustum {

/// The middle value, or the upper of the middle two. It is 0 if there are no values.
inline double Median(std::vector<double> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace frustum
