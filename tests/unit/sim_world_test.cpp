#include <algorithm>
#include <cmath>

#include "geometry/boxes.hpp"
#include "sim/models.hpp"
#include "sim/site.hpp"
#include "support.hpp"

namespace frustum::sim {
namespace {

// The share of beams along +z that a body stops nearer than `distance`.
double StoppedShare(const Body& body, const Vector& origin, double distance = INFINITY) {
  constexpr int kBeams = 4000;
  Random beam({1});
  int stopped = 0;
  for (int i = 0; i < kBeams; ++i) {
    Hit hit;
    body.Intersect({origin, Vector::UnitZ()}, &beam, hit);
    stopped += hit.distance < distance ? 1 : 0;
  }
  return static_cast<double>(stopped) / kBeams;
}

TEST(Body, LetsBeamsThroughEachWindowByChance) {
  Body body;
  body.AddBlock({-2, 0, -1}, {2, 2, 1}, {});
  body.AddPatch({{Vector(0, 1, 0), Vector(2, 2, 2)}, {.transparency = 0.6}, Vector::UnitZ()});
  body.Place({0, 0, 10}, 0);
  EXPECT_EQ(StoppedShare(body, {-1, -1.5, 0}, 10), 1);
  EXPECT_NEAR(StoppedShare(body, {1, -1.5, 0}, 10), 0.4, 0.03);
  EXPECT_NEAR(StoppedShare(body, {1, -1.5, 0}), 1 - 0.6 * 0.6, 0.03);
  body.Place({0, 0, 10}, kPi / 2);  // The end of the zone has no window.
  EXPECT_EQ(StoppedShare(body, {0.5, -1.5, 0}, 10), 1);
}

TEST(Body, StopsBeamsInLeavesByBeersLaw) {
  Body hedge;
  hedge.AddBlock({-1, 0, 0}, {1, 2, 1}, {.depth = 0.5});
  hedge.Place({0, 0, 10}, 0);
  EXPECT_NEAR(StoppedShare(hedge, {0, -1, 0}, 10.25), 1 - std::exp(-0.5), 0.03);
  EXPECT_NEAR(StoppedShare(hedge, {0, -1, 0}), 1 - std::exp(-2), 0.03);
}

TEST(World, RaysMeetTheGroundWhereAMarchFindsIt) {
  constexpr double kStep = 0.002;
  int hits = 0;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Random random({seed});
    const World world = MakeStreet(SimulatedRig(), random);
    for (int i = 0; i < 40; ++i) {
      const Ray ray{{0, -1.7, 0},
                    Vector{random.Symmetric(1), random.Uniform(-0.02, 0.3), random.Symmetric(1)}
                        .normalized()};
      double marched = 0;
      const auto is_above = [&](const Vector& at) {
        return -at.y() > world.GroundHeight(at.x(), at.z());
      };
      while (marched < 50 && is_above(ray.At(marched))) marched += kStep;
      ASSERT_NEAR(std::min(world.IntersectRoad(ray).distance, 50.0), marched, 2 * kStep);
      hits += marched < 50 ? 1 : 0;
    }
  }
  EXPECT_GT(hits, 200);
}

TEST(Site, TiltsAVehicleWithTheGroundAndKeepsItsPlaceFree) {
  World world{.strips = {{.slope = 0.1}}};
  Site site(world, 0);
  Body slab;
  slab.AddBlock({-2, 0, -1}, {2, 1, 1}, {});
  site.Park(slab, 5, 20, 0.7);
  site.Park(slab, 6, 20, 0);
  site.Park(slab, 0, 0, 0);  // The rig's place.
  ASSERT_EQ(world.bodies.size(), 1);
  const auto is_on_ground = [](const Vector& at) {
    return std::abs(at.y() + 0.1 * at.x()) < 0.005;
  };
  EXPECT_EQ(std::ranges::count_if(world.bodies[0].Corners(), is_on_ground), 4);
}

// Against the cars of KITTI's train split that are at least 25 pixels high.
TEST(Vehicles, HaveTheLabelSizesOfKitti) {
  Random random({1});
  Eigen::Matrix3Xd sizes(3, 3000);
  for (auto size : sizes.colwise()) size = MakeCar(Country::kKitti, random).LabelBox().Size();
  const Vector mean = sizes.rowwise().mean();
  const Eigen::Matrix3Xd centered = sizes.colwise() - mean;
  const Eigen::Matrix3d covariance = centered * centered.transpose() / sizes.cols();
  const Vector deviation = covariance.diagonal().cwiseSqrt();
  EXPECT_LT((mean - Vector(3.883, 1.620, 1.536)).cwiseAbs().maxCoeff(), 0.04);
  EXPECT_LT((deviation - Vector(0.434, 0.099, 0.142)).cwiseAbs().maxCoeff(), 0.03);
  EXPECT_NEAR(covariance(0, 1) / (deviation[0] * deviation[1]), 0.406, 0.12);
}

// A cut that faced the wrong way, or an outline that was not convex, would take a piece off.
TEST(Vehicles, FillTheirLabels) {
  Random random({2});
  for (int i = 0; i < 500; ++i) {
    const Body body = i % 5 == 0 ? MakeVan(random) : MakeCar(Country::kKitti, random);
    const KittiBox label = body.LabelBox();
    const auto gap = [&](const Vector& outwards, double half, double height) {
      const Vector inside(label.bottom_center.x(), -height, 0);
      Hit hit;
      body.Intersect({inside + (half + 1) * outwards, -outwards}, nullptr, hit);
      return std::abs(hit.distance - 1);
    };
    ASSERT_LT(gap(Vector::UnitX(), label.length / 2, 0.45), 0.2) << i;
    ASSERT_LT(gap(-Vector::UnitX(), label.length / 2, 0.55), 0.2) << i;
    ASSERT_LT(gap(Vector::UnitZ(), label.width / 2, 0.6), 0.1) << i;
    ASSERT_LT(gap(-Vector::UnitY(), label.height - label.bottom_center.y(), 0), 0.2) << i;
  }
}

}  // namespace
}  // namespace frustum::sim
