#include <algorithm>
#include <cmath>

#include "core/upright.hpp"
#include "scan/ground_map.hpp"
#include "scan/up.hpp"
#include "sim/town_scans.hpp"
#include "support.hpp"

namespace frustum {
namespace {

// Rings of returns, ever further apart, on ground of this shape.
template <typename Height>
std::vector<Eigen::Vector3f> RingsOn(const Height& height) {
  std::vector<Eigen::Vector3f> points;
  for (int ring = 0; ring < 32; ++ring) {
    for (int step = 0; step < 900; ++step) {
      const Eigen::Vector2f at = Eigen::Rotation2Df(0.007F * static_cast<float>(step)) *
                                 Eigen::Vector2f(3 * std::pow(1.1F, static_cast<float>(ring)), 0);
      points.emplace_back(at.x(), at.y(), height(at.x(), at.y()));
    }
  }
  return points;
}

TEST(GroundMap, FollowsHillsWhateverTheHeightOfTheOrigin) {
  for (const float below : {0.0F, 1.8F, 7.5F}) {
    const auto hills = [&](float x, float y) { return 0.06F * x + std::sin(y / 20) - below; };
    const GroundMap ground(RingsOn(hills), 80);
    Random random({1});
    for (int k = 0; k < 200; ++k) {
      const auto x = static_cast<float>(random.Symmetric(35));
      const auto y = static_cast<float>(random.Symmetric(35));
      ASSERT_NEAR(ground.HeightAt(x, y), hills(x, y), 0.17) << x << ' ' << y << ' ' << below;
    }
  }
}

TEST(GroundMap, PassesUnderARoofAndOverStrayPoints) {
  const auto is_under_roof = [](float x, float y) {
    return std::abs(x - 15) < 4 && std::abs(y) < 2;
  };
  std::vector<Eigen::Vector3f> points =
      RingsOn([&](float x, float y) { return is_under_roof(x, y) ? -0.5F : -2.0F; });
  for (int k = 0; k < 40; ++k) points.emplace_back(-12 - 0.1F * static_cast<float>(k), 3, -3.5F);
  points.emplace_back(NAN, 0, 0);
  points.emplace_back(5, 5, -INFINITY);
  points.emplace_back(1e30F, 0, -9);
  const GroundMap ground(points, 80);
  for (const auto& [x, y] : {std::pair(15.0F, 0.0F), {-14, 3}, {5, 5}})
    EXPECT_NEAR(ground.HeightAt(x, y), -2, 0.02) << x;
}

TEST(Up, IsFoundForAnyMountingAndStaysZForALevelLidar) {
  int level = 0;
  int found = 0;
  constexpr int kTowns = 12;
  for (std::uint64_t seed = 0; seed < kTowns; ++seed) {
    Frame frame{.cloud = {sim::SimulateTownScan(kPi, Random({seed})).points}};
    level += SettledUp(frame) == Eigen::Vector3d::UnitZ() ? 1 : 0;
    const Eigen::Matrix3f turn(
        Eigen::AngleAxisf(seed % 2 == 0 ? 0.26F : 3.0F, Eigen::Vector3f(0.6F, 0.8F, 0)));
    for (Eigen::Vector3f& point : frame.cloud.points) point = turn * point;
    found += SettledUp(frame).dot(turn.col(2).cast<double>()) > std::cos(Radians(5)) ? 1 : 0;
  }
  // A few of these towns are on slopes of over 4 degrees.
  EXPECT_GE(level, kTowns - 2);
  EXPECT_GE(found, kTowns - 1);
}

TEST(Up, IsTheUsualOneWhereThereIsNoGround) {
  EXPECT_EQ(SettledUp({}), Eigen::Vector3d::UnitZ());
  const Scan few{{{5, 0, 0}, {5, 1, 0}, {5, 0, 1}}};
  EXPECT_EQ(MeasureUp({&few, 1}, -Eigen::Vector3d::UnitY()), -Eigen::Vector3d::UnitY());
}

}  // namespace
}  // namespace frustum
