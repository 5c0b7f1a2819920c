#include "label/labeller.hpp"

#include <algorithm>

#include "core/angles.hpp"
#include "sources/folder/folder_source.hpp"
#include "sources/view_labels.hpp"
#include "support.hpp"

namespace frustum {
namespace {

// A square camera at `place` that looks along the LiDAR's x. It is wide enough that no roll moves
// an object out of it.
View CameraAt(const Eigen::Vector3d& place, double roll) {
  const Eigen::Matrix3d axes = Eigen::AngleAxisd(roll, Eigen::Vector3d::UnitZ()) *
                               Eigen::Matrix3d{{0, -1, 0}, {0, 0, -1}, {1, 0, 0}};
  RigGeometry rig{.camera_matrix = Eigen::Matrix3d{{400, 0, 600}, {0, 400, 600}, {0, 0, 1}},
                  .camera_from_lidar = Transform(axes * Eigen::Translation3d(-place)),
                  .lidar_up = Eigen::Vector3d::UnitZ()};
  View view{.calibration = MakeCalibration(rig)};
  view.calibration.image_width = view.calibration.image_height = 1200;
  return view;
}

class Labelled : public testing::Test {
 protected:
  // With the outline of each label as its 2D box.
  FrameObjects Find(const View& view, std::span<const FrameObject> shown, double score = 1) const {
    FrameDetections detections(1);
    for (const KittiLabel& label : LabelsInView(shown, view)) {
      detections[0].push_back(label.detection);
      detections[0].back().score = score;
    }
    return labeller.Label({.cloud = scan, .views = {view}}, detections).found;
  }

  // The label of this class that holds the most points.
  FrameObject Best(std::string_view name) const {
    return std::ranges::max(labels, {}, [&](const FrameObject& label) {
      return label.class_name != name ? 0 : std::ranges::count_if(scan.points, [&](const auto& at) {
        const Eigen::Vector3d local =
            label.box.axes.transpose() * (at.template cast<double>() - label.box.center);
        return (2 * local.array().abs() < label.box.size.array()).all();
      });
    });
  }

  TempFolder folder;
  FolderSource scenes{WriteScenes(folder / "one", 1, 4), {}, Needs::kScansAndLabels};
  Scan scan = scenes.ReadCloud("000000");
  std::vector<FrameObject> labels = scenes.ReadLidarLabels("000000");
  RecordingReporter reporter;
  Labeller labeller{SegmenterOptions{.device = "cpu"}, reporter};
};

TEST_F(Labelled, AnyRollGivesTheLevelCamerasObjects) {
  const FrameObjects level = Find(CameraAt({0, 0, 0}, 0), labels);
  const auto count = std::ranges::count_if(level.point_instances, [](int k) { return k > 0; });
  ASSERT_GT(count, 300);
  for (const double degrees : {17, 45, 90, 133, 180, -90}) {
    const FrameObjects rolled = Find(CameraAt({0, 0, 0}, Radians(degrees)), labels);
    ASSERT_EQ(rolled.objects.size(), level.objects.size()) << degrees;
    int changed = 0;
    for (std::size_t i = 0; i < scan.points.size(); ++i)
      changed += rolled.point_instances[i] != level.point_instances[i] ? 1 : 0;
    EXPECT_LT(changed, count / 100) << degrees;
  }
}

TEST_F(Labelled, APersonIsFoundOneMetreFromTheCamera) {
  const FolderSource street(WriteScenes(folder / "more", 4), {}, Needs::kScansAndLabels);
  for (const std::string& id : street.Ids()) {
    if (Best("Pedestrian").class_name == "Pedestrian") break;
    scan = street.ReadCloud(id);
    labels = street.ReadLidarLabels(id);
  }
  const FrameObject person = Best("Pedestrian");
  ASSERT_EQ(person.class_name, "Pedestrian");
  const FrameObjects found =
      Find(CameraAt(person.box.center - Eigen::Vector3d::UnitX(), 0), {&person, 1});
  ASSERT_EQ(found.objects.size(), 1);
  EXPECT_EQ(found.objects[0].status, ObjectStatus::kKept);
  EXPECT_LT((found.objects[0].box.center - person.box.center).norm(), 0.3);
}

TEST_F(Labelled, OnlyADetectorsClassIsCorrected) {
  FrameObject car = Best("Car");
  car.class_name = "Truck";
  const View view = CameraAt({0, 0, 0}, 0);
  EXPECT_EQ(Find(view, {&car, 1}).objects.at(0).class_name, "Truck");
  EXPECT_EQ(Find(view, {&car, 1}, 0.9).objects.at(0).class_name, "Car");
}

TEST_F(Labelled, DuplicatesAreSuppressedWithOrWithoutScores) {
  const std::vector twice(2, Best("Car"));
  for (const double score : {1.0, 0.9}) {
    const FrameObjects found = Find(CameraAt({0, 0, 0}, 0), twice, score);
    EXPECT_EQ(std::ranges::count(found.objects, ObjectStatus::kKept, &FrameObject::status), 1);
  }
}

}  // namespace
}  // namespace frustum
