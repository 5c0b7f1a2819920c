#include "geometry/assignment.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <queue>
#include <utility>

namespace frustum {
namespace {

// Jonker and Volgenant's shortest augmenting paths, on a sparse graph. Each row has a spare column
// of its own that gains nothing, so every row can be placed. No library fits: dlib's solver is
// dense and takes only integers, and LEMON and OR-Tools bring whole solver suites with them.
class SparseAssignment {
 public:
  explicit SparseAssignment(std::span<const WeightedPair> candidates) {
    for (const WeightedPair& one : candidates) {
      if (!(one.gain > 0) || !std::isfinite(one.gain)) continue;
      edges_.resize(std::max(edges_.size(), one.row + 1));
      edges_[one.row].push_back(one);
      real_columns_ = std::max(real_columns_, one.column + 1);
    }
    for (std::size_t row = 0; row < edges_.size(); ++row) {
      edges_[row].push_back({row, real_columns_ + row, 0});
    }
    chosen_.resize(edges_.size());
    columns_.resize(real_columns_ + edges_.size());
  }

  std::vector<WeightedPair> Solve() {
    for (std::size_t row = 0; row < edges_.size(); ++row) Place(row);
    std::vector<WeightedPair> best;
    for (const WeightedPair* one : chosen_) {
      if (one->column < real_columns_) best.push_back(*one);
    }
    return best;
  }

 private:
  struct Column {
    const WeightedPair* owner = nullptr;
    double price = 0;
    // Of the search for one row's place.
    double distance = INFINITY;
    const WeightedPair* reached_by = nullptr;
    bool is_settled = false;
  };

  double CostOf(const WeightedPair& edge) const { return columns_[edge.column].price - edge.gain; }

  // Dijkstra's search, from the row to the nearest free column. Returns that column.
  std::size_t Search(std::size_t start, std::vector<std::size_t>& touched) {
    using Entry = std::pair<double, std::size_t>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
    const auto leave = [&](std::size_t row, double so_far) {
      for (const WeightedPair& edge : edges_[row]) {
        Column& column = columns_[edge.column];
        const double distance = so_far + CostOf(edge);
        if (column.is_settled || distance >= column.distance) continue;
        if (column.reached_by == nullptr) touched.push_back(edge.column);
        column.distance = distance;
        column.reached_by = &edge;
        queue.emplace(distance, edge.column);
      }
    };
    leave(start, 0);
    while (true) {
      const std::size_t nearest = queue.top().second;
      queue.pop();
      Column& column = columns_[nearest];
      if (column.is_settled) continue;
      column.is_settled = true;
      if (column.owner == nullptr) return nearest;
      leave(column.owner->row, column.distance - CostOf(*column.owner));
    }
  }

  void Place(std::size_t row) {
    std::vector<std::size_t> touched;
    const std::size_t end = Search(row, touched);
    for (const WeightedPair* edge = columns_[end].reached_by; edge != nullptr;) {
      columns_[edge->column].owner = edge;
      const WeightedPair* given_up = std::exchange(chosen_[edge->row], edge);
      edge = given_up == nullptr ? nullptr : columns_[given_up->column].reached_by;
    }
    const double length = columns_[end].distance;
    for (const std::size_t k : touched) {
      Column& column = columns_[k];
      column = {column.owner, column.price + (column.is_settled ? length - column.distance : 0)};
    }
  }

  std::vector<std::vector<WeightedPair>> edges_;  // By row.
  std::size_t real_columns_ = 0;
  std::vector<const WeightedPair*> chosen_;  // By row.
  std::vector<Column> columns_;
};

}  // namespace

std::vector<WeightedPair> BestPairs(std::span<const WeightedPair> candidates) {
  return SparseAssignment(candidates).Solve();
}

}  // namespace frustum
