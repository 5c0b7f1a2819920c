// Uses the shared library as its callers do: through include/frustum alone.

#include <cmath>
#include <future>
#include <limits>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "frustum/frustum.hpp"
#ifdef FRUSTUM_WITH_PCL
#include "frustum/pcl.hpp"
#endif

namespace frustum {
namespace {

class Library : public testing::Test {
 protected:
  auto Refuses(const Frame& changed) const {
    return [this, changed] { segmenter.SegmentFrame(changed, loaded.detections); };
  }

  const InstanceSegmenter segmenter{{.model = "sim"}};
  const LoadedFrame loaded =
      LoadFrame({.scan = FRUSTUM_SCENES "/velodyne/000000.bin", .boxes = "labels"});
  const FrameObjects found = segmenter.SegmentFrame(loaded.frame, loaded.detections);
};

auto Says(const char* text) { return testing::ThrowsMessage<Error>(testing::HasSubstr(text)); }

TEST_F(Library, ThreadsGetWhatOneGets) {
  ASSERT_THAT(found.point_instances, testing::Contains(testing::Gt(0)));
  std::vector<std::future<bool>> threads(8);
  for (std::future<bool>& thread : threads) {
    thread = std::async(std::launch::async, [this] {
      bool is_same = true;
      for (int call = 0; call < 10; ++call) {
        const FrameObjects again = segmenter.SegmentFrame(loaded.frame, loaded.detections);
        is_same = is_same && again.point_probabilities == found.point_probabilities &&
                  again.objects[0].box.center == found.objects[0].box.center;
      }
      return is_same;
    });
  }
  for (std::future<bool>& thread : threads) EXPECT_TRUE(thread.get());
}

TEST_F(Library, InstancesKnowTheirDetections) {
  const Detection real = loaded.detections[0][found.objects[0].sightings[0].detection_index];
  const FrameDetections detections{{{"Unicorn", real.box}, {"Car", {-9, -9, -1, -1}}, real}};
  const FrameObjects one = segmenter.SegmentFrame(loaded.frame, detections);
  ASSERT_EQ(one.objects.size(), 1);
  EXPECT_EQ(one.objects[0].sightings[0].detection_index, 2);
  EXPECT_TRUE(segmenter.SegmentFrame({.views = loaded.frame.views}, detections).objects.empty());
  const FrameObjects unseen = segmenter.SegmentFrame({.cloud = loaded.frame.cloud}, {});
  for (const FrameObject& object : unseen.objects) EXPECT_TRUE(object.sightings.empty());
  EXPECT_EQ(unseen.point_instances.size(), loaded.frame.cloud.points.size());
}

TEST_F(Library, AFramesFaultsAreNamed) {
  Frame frame = loaded.frame;
  frame.cloud.intensities.pop_back();
  EXPECT_THAT(Refuses(frame), Says("the number of intensities"));
  frame.cloud.intensities.assign(frame.cloud.points.size(), 200);
  EXPECT_THAT(Refuses(frame), Says("full scale"));
  EXPECT_THAT(Refuses({.views = {{.image = {2, 2, {1, 2, 3}}}}}), Says("image.rgb"));
  EXPECT_THAT(Refuses({.views = {{}}}), Says("no calibration"));
  const FrameDetections bad{{{"Car", {0, 0, std::numeric_limits<double>::quiet_NaN(), 9}}}};
  EXPECT_THAT([&] { segmenter.SegmentFrame(loaded.frame, bad); }, Says("detection 0"));
  EXPECT_THROW(InstanceSegmenter({.model = "nowhere"}), InputError);
}

TEST_F(Library, TheScanAloneShowsTheCars) {
  const InstanceSegmenter usual;
  const FrameObjects alone = usual.SegmentFrame({.cloud = loaded.frame.cloud});
  EXPECT_TRUE(std::ranges::any_of(alone.objects, [&](const FrameObject& one) {
    return one.status == ObjectStatus::kKept && one.sightings.empty() &&
           std::ranges::any_of(found.objects, [&](const FrameObject& seen) {
             return (one.box.center - seen.box.center).norm() < 1;
           });
  }));
  EXPECT_THAT([&] { InstanceSegmenter({.find = Find::kCameras}).SegmentFrame(loaded.frame); },
              Says("needs 2D boxes"));
}

// This scan has too few points to show which mistake it is. The Python package's tests do that.
TEST_F(Library, MistakesInTheCalibrationOrTheBoxesAreNamed) {
  const auto changed = [&](const auto& change) {
    return [this, change] {
      LoadedFrame wrong = loaded;
      for (Detection& one : wrong.detections[0]) change(one.box);
      InstanceSegmenter().SegmentFrame(wrong.frame, wrong.detections);
    };
  };
  EXPECT_NO_THROW(changed([](Box2d& /*box*/) {})());
  EXPECT_THAT(changed([](Box2d& box) { box = {box.left, box.top, box.Width(), box.Height()}; }),
              Says("no width or height"));
  EXPECT_THAT(changed([](Box2d& box) { box = {0.4, 0.4, 0.5, 0.6}; }), Says("in pixels"));

  Frame frame = loaded.frame;
  Calibration& calibration = frame.views[0].calibration;
  calibration.camera_from_lidar = calibration.camera_from_lidar.inverse();
  EXPECT_THAT(Refuses(frame), Says("the calibration is not for these scans"));
  std::string said;
  InstanceSegmenter({.on_warning = [&](std::string_view text) {
    said += text;
  }}).SegmentFrame(frame, loaded.detections);
  EXPECT_THAT(said, testing::HasSubstr("the calibration is not for these scans"));
}

TEST_F(Library, TwoHalvesOfAnImageGiveAnObjectOnce) {
  const FrameObject& whole = found.objects[0];
  const Box2d box = whole.sightings[0].box;
  const int cut = static_cast<int>(box.left + box.right) / 2;
  View left{"left", {}, loaded.frame.views[0].calibration};
  left.calibration.image_width = cut;
  left.calibration.image_height = 1000;
  View right{"right", {}, left.calibration};
  right.calibration.image_width = 2000;
  right.calibration.image_from_camera.row(0) -= cut * left.calibration.image_from_camera.row(2);
  const std::string& name = whole.class_name;
  const FrameDetections halves{{{name, {box.left, box.top, 1.0 * cut, box.bottom}}},
                               {{name, {0, box.top, box.right - cut, box.bottom}}}};
  const Frame frame{"", loaded.frame.cloud, {left, right}};

  const FrameObjects merged = segmenter.SegmentFrame(frame, halves);
  ASSERT_EQ(merged.objects.size(), 1);
  EXPECT_EQ(merged.objects[0].sightings.size(), 2);
  EXPECT_LT((merged.objects[0].box.center - whole.box.center).norm(), 0.5);
  EXPECT_THAT([&] { segmenter.SegmentFrame(frame, {halves[0]}); }, Says("views"));
}

TEST_F(Library, ObjectsAreTrackedLiveAndAfterwards) {
  // The street stands still, but its poses say that the vehicle, and so all of it, moves at 2 m/s.
  std::vector frames(12, loaded.frame);
  std::vector live(frames.size(), found);
  Tracker tracker;
  for (std::size_t k = 0; k < frames.size(); ++k) {
    const double seconds = static_cast<double>(k) / 10;
    frames[k].moment = {seconds, Transform(Eigen::Translation3d(2 * seconds, 0, 0))};
    tracker.Update(frames[k], live[k]);
    EXPECT_EQ(live[k].objects[0].track, live[0].objects[0].track);
  }
  EXPECT_TRUE(live[0].objects[0].track);
  const auto speed = [](const FrameObject& object) {
    return object.velocity.value_or(Eigen::Vector3d::Zero()).x();
  };
  EXPECT_NEAR(speed(live.back().objects[0]), 2, 0.3);
  EXPECT_THAT([&] { tracker.Update(frames[0], live[0]); }, Says("later than"));

  std::vector missed(frames.size(), found);
  missed[5] = segmenter.SegmentFrame(loaded.frame, {{}});
  const std::vector<FrameObjects> refined = Refine(frames, missed);
  ASSERT_FALSE(refined[5].objects.empty());
  EXPECT_TRUE(refined[5].objects[0].is_filled);
  EXPECT_NEAR(speed(refined[0].objects[0]), 2, 0.3);
}

TEST_F(Library, ARecordingIsLabelledIntoAFolder) {
  const std::filesystem::path out =
      testing::TempDir() + "frustum library " + std::to_string(::getpid());
  const RecordingSummary summary = LabelRecording(
      {.data = FRUSTUM_SCENES, .out = out, .boxes = "labels", .segmenter = {.model = "sim"}});
  EXPECT_EQ(summary.frames, 1);
  EXPECT_EQ(summary.objects,
            std::ranges::count(found.objects, ObjectStatus::kKept, &FrameObject::status));
  EXPECT_EQ(std::filesystem::file_size(out / "points/000000.label"),
            4 * found.point_instances.size());
  std::filesystem::remove_all(out);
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
  EXPECT_THROW(LoadCalibration(drive / "rig.toml"), InputError);
  EXPECT_EQ(frame.up, LoadRig(drive / "rig.toml").up);
}

TEST_F(Library, PclCloudsGoInAndComeOut) {
  pcl::PointCloud<pcl::PointXYZI> cloud;
  const Scan& own = loaded.frame.cloud;
  for (std::size_t i = 0; i < own.points.size(); ++i) {
    cloud.emplace_back(own.points[i].x(), own.points[i].y(), own.points[i].z(),
                       256 * own.intensities[i]);
  }
  Frame frame = loaded.frame;
  frame.cloud = FromPcl(cloud, 256);
  EXPECT_EQ(segmenter.SegmentFrame(frame, loaded.detections).point_instances,
            found.point_instances);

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
