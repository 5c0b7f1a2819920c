#pragma once

#include <cstddef>
#include <vector>

#include <Eigen/Core>

namespace frustum {

/// A value for each cell of a rectangle on the ground, and of a border around it.
template <typename Value>
class Grid {
 public:
  /// The cells go from (0, 0) to `last`.
  Grid(const Eigen::Array2i& last, const Value& value)
      : stride_(last.x() + 3), values_(static_cast<std::size_t>(stride_) * (last.y() + 3), value) {}

  Value& operator[](const Eigen::Array2i& at) {
    return values_[(at.y() + 1) * stride_ + at.x() + 1];
  }

  /// Visits the cell itself and the eight that touch it.
  template <typename Visit>
  static void Around(const Eigen::Array2i& at, const Visit& visit) {
    for (int row = -1; row <= 1; ++row) {
      for (int step = -1; step <= 1; ++step) visit(Eigen::Array2i(at + Eigen::Array2i(step, row)));
    }
  }

 private:
  int stride_;
  std::vector<Value> values_;
};

/// Square cells that cover `reach` metres to each side of the LiDAR, in a frame whose z is up.
struct Cells {
  Eigen::Array2i Of(const Eigen::Vector3d& point) const {
    return ((point.head<2>().array() + reach) / side).cast<int>();
  }
  Eigen::Array2i Last() const { return Of({reach, reach, 0}); }

  double side = 1;
  double reach = 60;
};

}  // namespace frustum
