#include <algorithm>

#include "core/upright.hpp"
#include "geometry/boxes.hpp"
#include "geometry/overlap.hpp"
#include "io/bundled_models.hpp"
#include "networks/torch_support.hpp"
#include "sim/lidar_fit.hpp"
#include "sim/town_drive.hpp"
#include "sim/town_scans.hpp"
#include "train/models/tracks/track_model.hpp"
#include "train/training/tracks/track_set.hpp"

namespace frustum {
namespace {

// Of a drive that the bundled refiner has not learnt from.
const std::vector<LabelledTrack>& HeldOutTracks() {
  static const std::vector<LabelledTrack> kTracks = [] {
    const TempFolder folder;
    Reporter silent;
    return LoadSimulatedTracks(folder.Path(), 3, 4, silent);
  }();
  return kTracks;
}

using TrackRefiners = OnDevice;

TEST_P(TrackRefiners, AgreeWithTheEngine) {
  const TrackNet engine(BundledModel(kTrackModel));
  TrackModel model(GetParam(), 0);
  model.Load(BundledModel(kTrackModel));
  std::vector<TrackInputs> inputs;
  for (const LabelledTrack& track : HeldOutTracks()) inputs.push_back(EncodeTrack(track.sample));
  ASSERT_GT(inputs.size(), 10);
  const std::vector<TrackOutputs> outputs =
      model.Forward(TrackBatch::Of(inputs, model.GetWeights().Place())).Split(inputs);
  // A GPU may multiply in TF32.
  const float margin = GetParam().cuda_index ? 0.1F : 1e-3F;
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    const TrackOutputs expected = engine.Run(inputs[k]);
    EXPECT_LT((outputs[k].track - expected.track).cwiseAbs().maxCoeff(), margin);
    EXPECT_LT((outputs[k].views - expected.views).cwiseAbs().maxCoeff(), margin);
    EXPECT_NEAR(outputs[k].soundness, expected.soundness, margin);
  }
}

INSTANTIATE_TEST_SUITE_P(All, TrackRefiners, testing::Values(kCpuFp32, kGpuFp32));

// The share of a track's own points that are in its true boxes, and how far its observed fronts
// agree with the true ones.
Eigen::Array2d Agreement(const LabelledTrack& track) {
  Eigen::Array2d sums = Eigen::Array2d::Zero();
  Eigen::Array2d counts = Eigen::Array2d::Constant(1e-9);
  for (std::size_t k = 0; k < track.truths.size(); ++k) {
    const auto& [center, size, yaw] = track.truths[k];
    const tracking::TrackView& view = track.sample.views[k];
    const BoxInterior inside(
        LidarBox{center.cast<double>(), 1.3 * size.cast<double>(), YawAxes(yaw)});
    for (const tracking::SamplePoint& point : view.points)
      sums[0] += inside.Contains(point.Place().cast<double>()) ? 1 : 0;
    if (view.is_observed) sums[1] += std::cos(view.observed.yaw - yaw);
    counts += Eigen::Array2d(static_cast<double>(view.points.size()), 1);
  }
  return sums / counts;
}

TEST(LabelledTracks, KeepTheirTruthThroughAugmenting) {
  Random random({1});
  int checked = 0;
  for (const LabelledTrack& track : HeldOutTracks()) {
    if (track.true_class != 0 || track.sample.views[0].points.size() < 100) continue;
    for (int round = 0; round < 8; ++round, ++checked) {
      LabelledTrack changed = track;
      Augment(random, changed);
      EXPECT_NEAR(Agreement(changed)[0], Agreement(track)[0], 0.15);
      EXPECT_NEAR(Agreement(changed)[1], Agreement(track)[1], 1e-4);
    }
  }
  EXPECT_GT(checked, 0);
}

TEST(TownDrives, HaveThingsThatStayAndThingsThatGoForwards) {
  int staying = 0;
  int going = 0;
  for (const std::uint64_t seed : {1, 2, 3}) {
    const std::vector<sim::TownFrame> drive = sim::SimulateTownDrive(Random({seed}));
    const auto in_world = [&](std::size_t frame, const FrameObject& object) {
      return Moved(object.box,
                   drive[frame].moment.world_from_lidar.value_or(Transform::Identity()));
    };
    for (const FrameObject& object : drive[0].scan.objects) {
      const auto later =
          std::ranges::find(drive[2].scan.objects, object.track, &FrameObject::track);
      if (later == drive[2].scan.objects.end()) continue;
      const LidarBox box = in_world(0, object);
      const Eigen::Vector3d way = box.axes.transpose() * (in_world(2, *later).center - box.center);
      const bool goes = way.head<2>().norm() > 0.15;
      ++(goes ? going : staying);
      EXPECT_TRUE(!goes || way.x() > 2 * std::abs(way.y()))
          << object.class_name << ' ' << way.transpose();
    }
  }
  EXPECT_GT(staying, 20);
  EXPECT_GT(going, 20);
}

TEST(FitLidar, FindsTheLidarThatMadeAScan) {
  for (const auto& [beams, height] : {std::pair(16, 0.8), {64, 2.0}}) {
    const LidarModel truth{.beams = beams,
                           .elevations = {5, -20},
                           .azimuth_steps = 1500,
                           .height = height,
                           .beam_heights = {0}};
    const LidarModel fitted = sim::FitLidar(sim::SimulateTownScan(1, Random({4}), truth).points)
                                  .value_or(LidarModel{.beams = 0});
    EXPECT_NEAR(fitted.beams, beams, 0.25 * beams);
    EXPECT_NEAR(fitted.azimuth_steps, truth.azimuth_steps, 150);
    EXPECT_NEAR(fitted.height, height, 0.25);
    EXPECT_NEAR(fitted.elevations.back(), -20, 2);
  }
  EXPECT_FALSE(sim::FitLidar({}));
}

}  // namespace
}  // namespace frustum
