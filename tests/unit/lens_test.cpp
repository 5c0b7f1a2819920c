#include <algorithm>

#include "core/angles.hpp"
#include "core/random.hpp"
#include "frustum/lidar_box.hpp"
#include "frustum/projector.hpp"
#include "geometry/boxes.hpp"
#include "geometry/camera_view.hpp"
#include "support.hpp"

namespace frustum {
namespace {

constexpr Lens kBarrel{Lens::Model::kPinhole, {-0.28, 0.07, 0.001, -0.002, -0.006}};
constexpr Lens kFisheye{Lens::Model::kFisheye, {0.04, -0.02, 0.005, -0.001}};

RigGeometry Geometry(const Lens& lens) {
  return {Eigen::Matrix3d{{600, 0, 640}, {0, 610, 360}, {0, 0, 1}},
          SimulatedRig().GetCalibration().camera_from_lidar, lens};
}

Eigen::Matrix3d DrawTurn(Random& random) {
  return Eigen::Quaterniond(random.Normal(0, 1), random.Normal(0, 1), random.Normal(0, 1),
                            random.Normal(0, 1))
      .normalized()
      .toRotationMatrix();
}

TEST(Projector, FindsThePointBehindEveryPixel) {
  Random random({1});
  for (const Lens& lens : {Lens(), kBarrel, kFisheye}) {
    const Projector projector(MakeCalibration(Geometry(lens)));
    for (int trial = 0; trial < 500; ++trial) {
      const double depth = random.Uniform(1, 50);
      const Eigen::Vector3d point =
          depth * Eigen::Vector3d(random.Symmetric(1), random.Symmetric(0.6), 1);
      const Eigen::Vector2d pixel = projector.Pixel(point).value_or(Eigen::Vector2d::Zero());
      ASSERT_LT((projector.PointAt(pixel, depth) - point).norm(), 1e-6);
    }
  }
}

TEST(Projector, FoldsNothingBackIntoTheImage) {
  // r (1 - 0.25 r^2) is 0 again at r = 2.
  const Projector projector(MakeCalibration(Geometry({Lens::Model::kPinhole, {-0.25}})));
  EXPECT_EQ(projector.Pixel({1, 0, 1}), Eigen::Vector2d(640 + 600 * 0.75, 360));
  EXPECT_FALSE(projector.Pixel({2, 0, 1}));
  EXPECT_FALSE(projector.Pixel({0, 0, -1}));
  EXPECT_TRUE(projector.Undistort({1e6, -1e6}).allFinite());
}

TEST(CameraView, FitsTheFrustumsSidesToABentBox) {
  Random random({2});
  for (const Lens& lens : {kBarrel, kFisheye}) {
    Frame scene{.views = {{.calibration = MakeCalibration(Geometry(lens))}}};
    for (int i = 0; i < 20'000; ++i) {
      scene.cloud.points.emplace_back(
          Eigen::Vector3d(10, random.Symmetric(15), random.Symmetric(6)).cast<float>());
    }
    const CameraView view(scene.cloud, scene.views[0], kDefaultNearClip);
    const Box2d box{1000, 400, 1130, 490};
    const Frustum frustum = view.Cut(box, view.Select(box), 0);
    ASSERT_GT(frustum.points.size(), 300);
    const Projection offsets_from_frustum = view.Window(box).offsets_from_frustum;
    for (const FrustumPoint& point : frustum.points) {
      const Eigen::Vector3d position = Eigen::Vector3f::Map(point.data()).cast<double>();
      const Eigen::Vector2d offsets = (offsets_from_frustum * position.homogeneous()).hnormalized();
      ASSERT_LT((offsets - Eigen::Vector2d(point[kDu], point[kDv])).norm(), 0.04);
    }
  }
}

TEST(LidarBox, IsUprightAndComesBackForAnyMounting) {
  Random random({3});
  for (int trial = 0; trial < 200; ++trial) {
    RigGeometry rig = Geometry({});
    rig.camera_from_lidar.linear() = DrawTurn(random);
    rig.lidar_up = DrawTurn(random).col(0);
    const Calibration calibration = MakeCalibration(rig);
    const KittiBox box{{3, 1, 12}, 4, 2, 1.5, random.Symmetric(kPi)};
    const LidarBox in_lidar = ToLidarFrame(box, calibration);
    EXPECT_GT(in_lidar.axes.col(2).dot(rig.lidar_up), std::cos(Radians(2)));
    EXPECT_NEAR(in_lidar.axes.determinant(), 1, 1e-9);
    const KittiBox back = ToCameraFrame(in_lidar, calibration);
    EXPECT_LT((back.bottom_center - box.bottom_center).norm(), 1e-9);
    EXPECT_NEAR(WrapAngle(back.heading - box.heading), 0, 1e-9);
    const auto upright = Corners(Moved(box, calibration.level_from_camera));
    const auto corners = CameraCorners(box, calibration);
    for (int k = 0; k < 8; ++k) {
      EXPECT_LT((calibration.level_from_camera * corners[k] - upright[k]).norm(), 1e-9);
    }
  }
}

TEST(MakeCalibration, PutsTheRoadWhereKittiHasIt) {
  RigGeometry rig = Geometry({});
  rig.lidar_height = 5;
  rig.camera_from_lidar.prerotate(Eigen::AngleAxisd(Radians(50), Eigen::Vector3d::UnitX()));
  const Calibration calibration = MakeCalibration(rig);
  const Eigen::Vector3d on_road(9, 2, -5);
  EXPECT_NEAR((calibration.level_from_camera * calibration.camera_from_lidar * on_road).y(),
              kKittiCameraHeight, 1e-9);
  EXPECT_FALSE(calibration.guesses_up);
}

}  // namespace
}  // namespace frustum
