#include "scan/neighbourhood.hpp"

#include <algorithm>

#include "core/random.hpp"
#include "property.hpp"
#include "support.hpp"

namespace frustum {
namespace {

// A wall across the view, from the ground at y = 2 up to `height`. A 2D box holds x from -1 to 1
// and y from 0 to 2.
void AddWall(float z, float half_length, float height, std::vector<FrustumPoint>& points) {
  for (int across = -20; across <= 20; ++across) {
    for (int up = 0; up <= 10; ++up) {
      const float x = half_length * static_cast<float>(across) / 20;
      const float y = 2 - height * static_cast<float>(up) / 10;
      points.push_back({x, y, z, 9, 9, 9, 9, x, y - 1});
    }
  }
}

TEST(Neighbourhood, TellsTheThingThatFillsTheBoxFromOneThatGoesOnAndFromTheGround) {
  std::vector<FrustumPoint> points;
  const auto top_of_wall = [&](float z, float half_length, float height) {
    AddWall(z, half_length, height, points);
    return points.size() - 1;
  };
  const std::size_t fitting = top_of_wall(10, 1, 2);
  const std::size_t longer = top_of_wall(20, 2, 1);
  const std::size_t flat = top_of_wall(30, 1, 0);
  DescribeNeighbourhoods(points);
  const auto expect = [&](std::size_t i, const std::vector<float>& measures) {
    EXPECT_THAT(std::span(points[i]).subspan(kIntensity, 4),
                testing::Pointwise(testing::FloatNear(1e-5F), measures));
  };
  expect(fitting, {2 / 2.4F, 2 / 3.0F, 1, 2 / 6.0F});
  expect(0, {0, 2 / 3.0F, 1, 2 / 6.0F});
  expect(longer, {1 / 1.4F, 0.5F, 2 / 6.0F, 0.5F});
  expect(flat, {0, 0, 0, 0});
}

RC_GTEST_PROP(Neighbourhood, StaysInRangeAndIgnoresThePointsOrder, (std::uint64_t seed)) {
  Random random({seed});
  const double extent = std::pow(10, random.Uniform(0, 4));
  std::vector<FrustumPoint> points(1 + random.Index(300));
  for (FrustumPoint& point : points) {
    for (float& value : point) value = static_cast<float>(random.Symmetric(1.2));
    point[kX] *= static_cast<float>(extent);
    point[kZ] *= static_cast<float>(extent);
  }
  std::vector<FrustumPoint> shuffled = points;
  random.Shuffle(shuffled);
  DescribeNeighbourhoods(points);
  DescribeNeighbourhoods(shuffled);
  RC_ASSERT(std::ranges::is_permutation(points, shuffled));
  for (const FrustumPoint& point : points) {
    for (const float measure : std::span(point).subspan(kIntensity, 4))
      RC_ASSERT(measure >= 0 && measure <= 1);
  }
}

}  // namespace
}  // namespace frustum
