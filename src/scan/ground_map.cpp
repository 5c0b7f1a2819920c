#include "scan/ground_map.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "scan/ground.hpp"

namespace frustum {
namespace {

using Heights = Eigen::ArrayXXf;
using Marks = Eigen::Array<bool, Eigen::Dynamic, Eigen::Dynamic>;

constexpr float kNoHeight = INFINITY;
// What is higher above a cell's lowest point hangs over the cell, and does not stand in it.
constexpr float kHeadroom = 2;
// From one cell to the next, the ground may rise by a kerb, or fall by twice that.
constexpr float kKerb = 0.15F;
// How far the ground may stray for each metre in which it is not seen.
constexpr float kUnseenSlope = 0.08F;
constexpr float kSteepestSlope = 0.15F;

float Interpolate(const Heights& heights, float x, float y) {
  const auto last = static_cast<float>(heights.rows() - 1) - 1e-3F;
  const Eigen::Array2f at = Eigen::Array2f(x, y).max(0).min(last);
  const Eigen::Array2i cell = at.cast<int>();
  const Eigen::Array2f share = at - cell.cast<float>();
  const auto corners = heights.block<2, 2>(cell.x(), cell.y());
  const Eigen::Array2f edge = corners.col(0) + share.y() * (corners.col(1) - corners.col(0));
  return edge[0] + share.x() * (edge[1] - edge[0]);
}

struct Undersides {
  Undersides(std::span<const Eigen::Vector3f> points, int half)
      : lowest(Heights::Constant(2 * half + 1, 2 * half + 1, kNoHeight)),
        is_bare(Marks::Ones(lowest.rows(), lowest.cols())) {
    const auto for_each_point = [&](const auto& visit) {
      const float shift = static_cast<float>(half) + 0.5F;
      for (const Eigen::Vector3f& point : points) {
        if (!(std::abs(point.x()) < shift - 1 && std::abs(point.y()) < shift - 1)) continue;
        if (!std::isfinite(point.z())) continue;
        visit(static_cast<int>(point.x() + shift), static_cast<int>(point.y() + shift), point.z());
      }
    };
    for_each_point([&](int x, int y, float z) { lowest(x, y) = std::min(lowest(x, y), z); });
    for_each_point([&](int x, int y, float z) {
      const float height = z - lowest(x, y);
      if (height > kLeastRaisedHeight && height < kHeadroom) is_bare(x, y) = false;
    });
  }

  Heights lowest;
  Marks is_bare;  // Whether nothing stands on a cell's lowest point.
};

// Visits the cells in square rings around the middle one, as offsets from it.
template <typename Visit>
void Spiral(int half, const Visit& visit) {
  for (int ring = 1; ring <= half; ++ring) {
    for (int k = -ring; k < ring; ++k) {
      visit(k, -ring, ring);
      visit(ring, k, ring);
      visit(-k, ring, ring);
      visit(-ring, -k, ring);
    }
  }
}

// The nearest bare cells are mostly the road. The others are roofs, and so are higher.
float HeightNearOrigin(const Undersides& cells, int half) {
  constexpr std::size_t kNearCells = 120;
  std::vector<float> heights;
  for (const bool needs_bare : {true, false}) {
    Spiral(half, [&](int x, int y, int /*ring*/) {
      const float height = cells.lowest(half + x, half + y);
      if (heights.size() < kNearCells && height != kNoHeight &&
          (cells.is_bare(half + x, half + y) || !needs_bare))
        heights.push_back(height);
    });
    if (heights.size() >= kNearCells / 4) break;
  }
  if (heights.empty()) return 0;
  const auto third = heights.begin() + std::ssize(heights) / 3;
  std::ranges::nth_element(heights, third);
  return *third;
}

// Going outwards, a cell is ground if it continues the ground before it. The others get kNoHeight.
Heights GrowGround(const Undersides& cells, int half, float start) {
  Heights ground = Heights::Constant(cells.lowest.rows(), cells.lowest.cols(), kNoHeight);
  Heights expected = Heights::Constant(ground.rows(), ground.cols(), start);
  Heights leeway = Heights::Constant(ground.rows(), ground.cols(), kKerb);
  Spiral(half, [&](int x, int y, int ring) {
    float sum = 0;
    float weights = 0;
    float least_leeway = kNoHeight;
    for (int step = -1; step <= 1; ++step) {
      const int i = half + std::clamp(x + (std::abs(x) == ring ? 0 : step), 1 - ring, ring - 1);
      const int j = half + std::clamp(y + (std::abs(y) == ring ? 0 : step), 1 - ring, ring - 1);
      const float weight = 1 / (leeway(i, j) * leeway(i, j) + kKerb * kKerb / 4);
      sum += weight * expected(i, j);
      weights += weight;
      least_leeway = std::min(least_leeway, leeway(i, j));
    }
    const int i = half + x;
    const int j = half + y;
    const float room = kKerb + least_leeway + kUnseenSlope;
    const float rise = cells.lowest(i, j) - sum / weights;
    const bool is_ground = rise > -2 * room && rise < (cells.is_bare(i, j) ? room : kKerb / 2);
    if (is_ground) ground(i, j) = cells.lowest(i, j);
    expected(i, j) = is_ground ? cells.lowest(i, j) : sum / weights;
    leeway(i, j) = is_ground ? 0 : least_leeway + kUnseenSlope;
  });
  return ground;
}

// One ring of returns on a far car looks like ground, until lower ground is seen near it.
void DropLedges(Heights& ground) {
  Heights envelope = ground;
  const Eigen::Index last = ground.rows() - 1;
  for (int axis = 0; axis < 2; ++axis) {
    for (Eigen::Index k = 1; k <= last; ++k)
      envelope.col(k) = envelope.col(k).min(envelope.col(k - 1) + kSteepestSlope);
    for (Eigen::Index k = last; k > 0; --k)
      envelope.col(k - 1) = envelope.col(k - 1).min(envelope.col(k) + kSteepestSlope);
    envelope.transposeInPlace();
  }
  ground = (ground > envelope + kKerb / 2).select(kNoHeight, ground);
}

// Each hole takes its height from a map of half the resolution, whose own holes are filled first.
void FillHoles(Heights& heights, float fallback) {
  const Eigen::Index size = heights.rows();
  if (size <= 2) {
    const auto is_known = heights != kNoHeight;
    if (is_known.any())
      fallback = is_known.select(heights, 0).sum() / static_cast<float>(is_known.count());
    heights = is_known.select(heights, fallback);
    return;
  }
  Heights sums = Heights::Zero((size + 1) / 2, (size + 1) / 2);
  Heights counts = sums;
  for (Eigen::Index j = 0; j < size; ++j) {
    for (Eigen::Index i = 0; i < size; ++i) {
      if (heights(i, j) == kNoHeight) continue;
      sums(i / 2, j / 2) += heights(i, j);
      ++counts(i / 2, j / 2);
    }
  }
  Heights coarse = (counts > 0).select(sums / counts, kNoHeight);
  FillHoles(coarse, fallback);
  for (Eigen::Index j = 0; j < size; ++j) {
    for (Eigen::Index i = 0; i < size; ++i) {
      if (heights(i, j) != kNoHeight) continue;
      heights(i, j) =
          Interpolate(coarse, static_cast<float>(i) / 2 - 0.25F, static_cast<float>(j) / 2 - 0.25F);
    }
  }
}

}  // namespace

GroundMap::GroundMap(std::span<const Eigen::Vector3f> points, double reach)
    : half_(static_cast<int>(reach) + 2) {
  const Undersides cells(points, half_);
  const float start = HeightNearOrigin(cells, half_);
  heights_ = GrowGround(cells, half_, start);
  DropLedges(heights_);
  FillHoles(heights_, start);
}

float GroundMap::HeightAt(float x, float y) const {
  return Interpolate(heights_, x + static_cast<float>(half_), y + static_cast<float>(half_));
}

}  // namespace frustum
