// Uses the shared library as its callers do: through include/frustum alone.

#include <cmath>
#include <future>
#include <limits>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "frustum/frustum.hpp"
#ifdef FRUSTUM_WITH_PCL
#include "frustum/pcl.hpp"
#endif

namespace frustum {
namespace {

class Library : public testing::Test {
 protected:
  auto Refuses(const Scene& changed) const {
    return [this, changed] { segmenter.Segment(changed, loaded.detections); };
  }

  const InstanceSegmenter segmenter{{.model = "sim"}};
  const LoadedScene loaded =
      LoadScene({.scan = FRUSTUM_SCENES "/velodyne/000000.bin", .boxes = "labels"});
  const SceneInstances found = segmenter.Segment(loaded.scene, loaded.detections);
};

auto Says(const char* text) { return testing::ThrowsMessage<Error>(testing::HasSubstr(text)); }

TEST_F(Library, ThreadsGetWhatOneGets) {
  ASSERT_THAT(found.point_instances, testing::Contains(testing::Gt(0)));
  std::vector<std::future<bool>> threads(8);
  for (std::future<bool>& thread : threads) {
    thread = std::async(std::launch::async, [this] {
      bool is_same = true;
      for (int call = 0; call < 10; ++call) {
        const SceneInstances again = segmenter.Segment(loaded.scene, loaded.detections);
        is_same = is_same && again.point_probabilities == found.point_probabilities &&
                  again.instances[0].box.bottom_center == found.instances[0].box.bottom_center;
      }
      return is_same;
    });
  }
  for (std::future<bool>& thread : threads) EXPECT_TRUE(thread.get());
}

TEST_F(Library, InstancesKnowTheirDetections) {
  const Detection real = loaded.detections[found.instances[0].detection_index];
  const std::vector<Detection> detections{{"Unicorn", real.box}, {"Car", {-9, -9, -1, -1}}, real};
  const SceneInstances one = segmenter.Segment(loaded.scene, detections);
  ASSERT_EQ(one.instances.size(), 1);
  EXPECT_EQ(one.instances[0].detection_index, 2);
  EXPECT_TRUE(
      segmenter.Segment({.calibration = loaded.scene.calibration}, detections).instances.empty());
}

TEST_F(Library, AScenesFaultsAreNamed) {
  Scene scene = loaded.scene;
  scene.cloud.intensities.pop_back();
  EXPECT_THAT(Refuses(scene), Says("the number of intensities"));
  scene.cloud.intensities.assign(scene.cloud.points.size(), 200);
  EXPECT_THAT(Refuses(scene), Says("full scale"));
  EXPECT_THAT(Refuses({.image = {2, 2, {1, 2, 3}}}), Says("image.rgb"));
  EXPECT_THAT(Refuses({}), Says("no calibration"));
  const std::vector<Detection> bad{{"Car", {0, 0, std::numeric_limits<double>::quiet_NaN(), 9}}};
  EXPECT_THAT([&] { segmenter.Segment(loaded.scene, bad); }, Says("detection 0"));
  EXPECT_THROW(InstanceSegmenter({.model = "nowhere"}), InputError);
}

TEST_F(Library, TwoHalvesOfAnImageGiveAnObjectOnce) {
  const Instance& whole = found.instances[0];
  const Box2d box = whole.detection.box;
  const int cut = static_cast<int>(box.left + box.right) / 2;
  View left{"left", {}, loaded.scene.calibration};
  left.calibration.image_width = cut;
  left.calibration.image_height = 1000;
  View right{"right", {}, left.calibration};
  right.calibration.image_width = 2000;
  right.calibration.image_from_camera.row(0) -= cut * left.calibration.image_from_camera.row(2);
  const std::string& name = whole.detection.class_name;
  const FrameDetections halves{{{name, {box.left, box.top, 1.0 * cut, box.bottom}}},
                               {{name, {0, box.top, box.right - cut, box.bottom}}}};
  const Frame frame{"", loaded.scene.cloud, {left, right}};

  const FrameObjects merged = segmenter.SegmentFrame(frame, halves);
  ASSERT_EQ(merged.objects.size(), 1);
  EXPECT_EQ(merged.objects[0].sightings.size(), 2);
  const LidarBox expected = ToLidarFrame(whole.box, loaded.scene.calibration);
  EXPECT_LT((merged.objects[0].box.center - expected.center).norm(), 0.5);
  EXPECT_THAT([&] { segmenter.SegmentFrame(frame, {halves[0]}); }, Says("views"));
}

#ifdef FRUSTUM_WITH_PCL
TEST_F(Library, ADrivesScanLoadsWithAllItsCameras) {
  const std::filesystem::path drive = FRUSTUM_SCENES "/../../rig_3";
  const LoadOptions options{.scan = drive / "lidar/000000.pcd", .boxes = "labels"};
  const auto [frame, detections] = LoadFrame(options);
  const auto named = [](const char* name) { return testing::Field(&View::camera, name); };
  EXPECT_THAT(frame.views, testing::ElementsAre(named("front"), named("left")));
  EXPECT_THAT(LoadViews(drive / "rig.toml"), testing::ElementsAre(named("front"), named("left")));
  EXPECT_THAT(segmenter.SegmentFrame(frame, detections).objects,
              testing::Contains(testing::Field(&FrameObject::sightings, testing::SizeIs(2))));
  EXPECT_THROW(LoadScene(options), InputError);
}

TEST_F(Library, PclCloudsGoInAndComeOut) {
  pcl::PointCloud<pcl::PointXYZI> cloud;
  const Scan& own = loaded.scene.cloud;
  for (std::size_t i = 0; i < own.points.size(); ++i) {
    cloud.emplace_back(own.points[i].x(), own.points[i].y(), own.points[i].z(),
                       256 * own.intensities[i]);
  }
  Scene scene = loaded.scene;
  scene.cloud = FromPcl(cloud, 256);
  EXPECT_EQ(segmenter.Segment(scene, loaded.detections).point_instances, found.point_instances);

  const pcl::PointCloud<pcl::PointXYZL> labelled = ToPclLabels(cloud, found);
  const std::vector<pcl::PointIndices> clusters = ToPclClusters(found);
  for (std::size_t k = 0; k < clusters.size(); ++k) {
    EXPECT_EQ(clusters[k].indices.size(), std::ranges::count(found.point_instances, k + 1));
    for (const pcl::index_t index : clusters[k].indices) EXPECT_EQ(labelled[index].label, k + 1);
  }
  EXPECT_TRUE(FromPcl(labelled).intensities.empty());
}
#endif

}  // namespace
}  // namespace frustum
