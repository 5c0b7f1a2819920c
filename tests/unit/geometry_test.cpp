#include <cmath>

#include "core/random.hpp"
#include "geometry/boxes.hpp"
#include "geometry/camera_view.hpp"
#include "geometry/heading_code.hpp"
#include "geometry/overlap.hpp"
#include "geometry/true_object.hpp"
#include "property.hpp"
#include "support.hpp"

namespace frustum {
namespace {

using testing::ElementsAre;
using testing::FloatNear;
using testing::Pointwise;

KittiBox DrawBox(Random& random, double spread) {
  return {{random.Symmetric(spread), random.Symmetric(0.5), random.Symmetric(spread)},
          random.Uniform(0.5, 5),
          random.Uniform(0.5, 2),
          random.Uniform(1, 2),
          random.Symmetric(kPi)};
}

// A camera of focal length 100 on a 200 x 100 image, with the LiDAR frame equal to its own.
Frame PinholeScene(std::vector<Eigen::Vector3f> points) {
  Frame scene{.cloud = {.points = std::move(points)},
              .views = {{.image = {200, 100, std::vector<std::uint8_t>(60000, 51)}}}};
  scene.cloud.intensities.assign(scene.cloud.points.size(), 0.5F);
  scene.views[0].calibration.image_from_camera =
      Projection{{100, 0, 100, 0}, {0, 100, 50, 0}, {0, 0, 1, 0}};
  return scene;
}

CameraView PinholeView(std::vector<Eigen::Vector3f> points) {
  const Frame scene = PinholeScene(std::move(points));
  return {scene.cloud, scene.views[0], 1.7};
}

TEST(Overlap, MatchesAreasWorkedOutByHand) {
  const KittiBox square{{0, 0, 0}, 2, 2, 1, 0};
  const double octagon = 8 * (std::numbers::sqrt2 - 1);
  EXPECT_NEAR(IouBirdsEye(square, {{0, 0, 0}, 2, 2, 1, kPi / 4}), octagon / (8 - octagon), 1e-12);
  EXPECT_NEAR(Iou3d(square, {{1, -0.5, 0}, 2, 2, 1, 0}), 1.0 / 7, 1e-12);
  EXPECT_EQ(Iou3d(square, {{2, 0, 0}, 2, 2, 1, 0}), 0);
  EXPECT_EQ(Iou3d(square, {{0, 1, 0}, 2, 2, 1, 0}), 0);
  EXPECT_EQ(Iou3d(square, KittiBox()), 0);
  EXPECT_DOUBLE_EQ(Iou2d({0, 0, 2, 2}, {1, 1, 3, 3}), 1.0 / 7);
  EXPECT_EQ(Iou2d({0, 0, 1, 1}, {2, 2, 3, 3}), 0);
}

RC_GTEST_PROP(Overlap, OfABoxWithItselfIsOneAtAnyDistanceAndTurnedByPi, (std::uint64_t seed)) {
  Random random({seed});
  const KittiBox box = DrawBox(random, 1e5);
  KittiBox turned = box;
  turned.heading += kPi;
  RC_ASSERT(std::abs(Iou3d(box, box) - 1) < 1e-9);
  RC_ASSERT(std::abs(Iou3d(box, turned) - 1) < 1e-9);
}

RC_GTEST_PROP(Overlap, AgreesWithCountingPoints, (std::uint64_t seed)) {
  Random random({seed});
  const KittiBox a = DrawBox(random, 1);
  const KittiBox b = DrawBox(random, 1);
  const BoxInterior in_b(b);
  constexpr int kSamples = 4000;
  double shared = 0;
  for (int i = 0; i < kSamples; ++i) {
    const Eigen::Vector3d offset{random.Symmetric(a.length / 2), random.Symmetric(a.height / 2),
                                 random.Symmetric(a.width / 2)};
    if (in_b.Contains(a.Center() + TurnAboutY(a.heading) * offset)) {
      shared += a.Size().prod() / kSamples;
    }
  }
  const double iou = Iou3d(a, b);
  const double volume = iou / (1 + iou) * (a.Size().prod() + b.Size().prod());
  RC_ASSERT(std::abs(volume - shared) < 0.04 * a.Size().prod());
  RC_ASSERT(std::abs(iou - Iou3d(b, a)) < 1e-9);
}

TEST(Boxes, FollowKittisAxes) {
  // A heading of -pi/2 points away from the camera, so the length then lies along z.
  const BoxInterior car({{0, 1.5, 10}, 4, 2, 1.5, -kPi / 2});
  EXPECT_TRUE(car.Contains({0.9, 0.1, 11.9}));
  EXPECT_FALSE(car.Contains({1.9, 0.1, 10}));
  EXPECT_FALSE(car.Contains({0, 1.6, 10}));
  EXPECT_TRUE(
      BoxInterior({{0, 0, 0}, 4, 0.2, 1, 0.5}).Contains({std::cos(0.5), -0.5, -std::sin(0.5)}));
}

RC_GTEST_PROP(HeadingCode, RoundTripsAndStaysInRangeAtBinEdges, (std::uint64_t seed)) {
  Random random({seed});
  const double edge = (std::floor(random.Symmetric(30)) + 0.5) * kHeadingBinWidth;
  for (const double heading : {random.Symmetric(20), edge, std::nextafter(edge, 99),
                               std::nextafter(edge, -99), double{-0.2617995F}}) {
    const HeadingCode code = EncodeHeading(heading);
    RC_ASSERT(code.bin >= 0 && code.bin < kHeadingBins && std::abs(code.residual) <= 1);
    RC_ASSERT(std::abs(WrapAngle((code.bin + code.residual / 2) * kHeadingBinWidth - heading)) <
              1e-9);
  }
}

TEST(CameraView, TurnsByThePapersAngle) {
  Frame scene{.views = {{}}};
  scene.views[0].calibration.image_from_camera =
      Projection{{721.5377, 0, 609.5593, 44.85728}, {0, 721.5377, 172.854, 0}, {0, 0, 1, 0}};
  EXPECT_NEAR(CameraView(scene.cloud, scene.views[0], 1.7).RayAngle(372, 200), -0.320864, 1e-6);
}

TEST(CameraView, KeepsOnlyReturnsInFrontAndInsideTheImage) {
  const CameraView view = PinholeView({{0, 0, -10},
                                       {NAN, 0, 10},
                                       {0, 0, 1.5F},
                                       {0, 0, 0},
                                       {11, 0, 10},
                                       {0, 0, INFINITY},
                                       {0, 0, 1e20F},
                                       {1, 1, 10}});
  ASSERT_EQ(view.Points().size(), 1);
  EXPECT_EQ(view.Points()[0].scan_index, 7);
}

TEST(CameraView, IncludesLeftAndTopEdgesOnly) {
  const CameraView view = PinholeView({{0, 0, 10}, {5, 0, 10}, {0, 2.5F, 10}, {4.9F, 2.4F, 10}});
  EXPECT_THAT(view.Select({100, 50, 150, 75}), ElementsAre(0, 3));
}

TEST(CameraView, CutsNineChannelsAfterClippingTheBox) {
  const CameraView view = PinholeView({{5, 0, 10}, {7.5F, 2.5F, 10}});
  const Box2d box{100, -40, 300, 140};  // Clipped, its centre is (150, 50).
  const Frustum frustum = view.Cut(box, view.Select(box), 2);
  EXPECT_EQ(frustum.class_index, 2);
  EXPECT_NEAR(frustum.angle, std::atan(0.5), 1e-12);
  EXPECT_THAT(frustum.points[0],
              Pointwise(FloatNear(1e-5F),
                        FrustumPoint{0, 0, std::sqrt(125.0F), 0.5F, 0.2F, 0.2F, 0.2F, 0, 0}));
  EXPECT_FLOAT_EQ(frustum.points[1][kDu], 0.5F);
  EXPECT_FLOAT_EQ(frustum.points[1][kDv], 0.5F);
}

TEST(LevelFrame, UndoesAPitchedCameraButLeavesKittisAlone) {
  const Transform upright = SimulatedRig().GetCalibration().camera_from_lidar;
  const auto pitched = [&](double degrees) {
    return Transform(Eigen::AngleAxisd(Radians(degrees), Eigen::Vector3d::UnitX()) * upright);
  };
  EXPECT_TRUE((LevelFromCamera(pitched(7)) * pitched(7)).isApprox(upright));
  EXPECT_TRUE(LevelFromCamera(pitched(1)).isApprox(Transform::Identity()));
  EXPECT_TRUE(LevelFromCamera(Transform::Identity()).isApprox(Transform::Identity()));
}

TEST(TrueObject, NeedsHeightABoxAndAPointInIt) {
  const Frame scene = PinholeScene({{0, 0, 10}, {0, 0, 30}});
  const CameraView view(scene.cloud, scene.views[0], 1.7);
  const auto find = [&](double bottom, const std::optional<KittiBox>& box) {
    return FindTrueObject(view, {.detection = {"Car", {90, 40, 110, bottom}}, .box = box},
                          scene.views[0].calibration);
  };
  const KittiBox box{{0, 1, 10}, 2, 2, 2, 0};
  EXPECT_THAT(find(65, box),
              testing::Optional(testing::Field(&TrueObject::foreground, ElementsAre(1, 0))));
  EXPECT_FALSE(find(64.9, box));
  EXPECT_FALSE(find(65, std::nullopt));
  EXPECT_FALSE(find(65, KittiBox{{0, 1, 20}, 2, 2, 2, 0}));
}

TEST(FrustumSides, MeasureMetresInwardsAndAreUnknownAtTheImagesEdge) {
  Frame scene = PinholeScene({});
  // Centred, and 45 degrees to each side: the whole width of the image.
  const FrustumSides wide =
      CameraView(scene.cloud, scene.views[0], 1).Window({0, 25, 200, 150}).Sides();
  const std::array<float, 4> unknown{};
  const float unit = 1 / std::hypot(1.0F, 0.25F);
  EXPECT_THAT(wide.planes,
              ElementsAre(unknown, Pointwise(FloatNear(1e-6F), {0.0F, unit, unit / 4, 0.0F}),
                          unknown, unknown));

  scene.views[0].calibration.image_from_camera(0, 3) =
      -50;  // The camera is half a metre to the right.
  for (const Image& image : {scene.views[0].image, Image()}) {
    scene.views[0].image = image;
    const BoxWindow window = CameraView(scene.cloud, scene.views[0], 1).Window({20, 20, 199, 80});
    EXPECT_THAT(window.is_cut, ElementsAre(false, false, true, false));
    EXPECT_NEAR(std::hypot(window.Sides().apex[0], window.Sides().apex[2]), 0.5, 1e-6);
  }
  EXPECT_EQ(BoxWindow().Sides().planes[0], unknown);
}

}  // namespace
}  // namespace frustum
