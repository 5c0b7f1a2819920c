#include <set>

#include "core/random.hpp"
#include "formats/labels/euler_angles.hpp"
#include "geometry/assignment.hpp"
#include "geometry/boxes.hpp"
#include "property.hpp"
#include "scan/point_grid.hpp"
#include "track/find_tracks.hpp"

namespace frustum::tracking {
namespace {

double MostGain(std::span<const WeightedPair> pairs, unsigned used_rows = 0,
                unsigned used_columns = 0) {
  if (pairs.empty()) return 0;
  const auto [row, column, gain] = pairs[0];
  const double without = MostGain(pairs.subspan(1), used_rows, used_columns);
  if ((used_rows >> row & 1) != 0 || (used_columns >> column & 1) != 0) return without;
  return std::max(without, gain + MostGain(pairs.subspan(1), used_rows | 1U << row,
                                           used_columns | 1U << column));
}

RC_GTEST_PROP(Assignment, GainsAsMuchAsTryingEveryChoice, (std::uint64_t seed)) {
  Random random({seed});
  std::vector<WeightedPair> pairs;
  for (std::size_t k = 0; k < 42; ++k) {
    // Whole gains make ties.
    if (random.Chance(0.6))
      pairs.push_back({k / 6, k % 6,
                       seed % 2 == 0 ? random.Uniform(-1, 5) : std::round(random.Uniform(-1, 3))});
  }
  double gain = 0;
  std::set<std::size_t> rows;
  std::set<std::size_t> columns;
  for (const WeightedPair& pair : BestPairs(pairs)) {
    RC_ASSERT(rows.insert(pair.row).second && columns.insert(pair.column).second && pair.gain > 0);
    gain += pair.gain;
  }
  RC_ASSERT(std::abs(gain - MostGain(pairs)) < 1e-9);
}

RC_GTEST_PROP(EulerAngles, GiveTheRotationBackAlsoAtRightAngles, (std::uint64_t seed)) {
  Random random({seed});
  Eigen::Vector3d angles{random.Symmetric(kPi), random.Symmetric(kPi), random.Symmetric(kPi)};
  if (seed % 2 == 0) angles.y() = kPi / 2;
  RC_ASSERT(FromEulerXyz(ToEulerXyz(FromEulerXyz(angles))).isApprox(FromEulerXyz(angles), 1e-9));
  RC_ASSERT(FromEulerZyx(ToEulerZyx(FromEulerZyx(angles))).isApprox(FromEulerZyx(angles), 1e-9));
  const Eigen::Vector3d yaw(0, 0, angles.z());
  RC_ASSERT((ToEulerXyz(FromEulerXyz(yaw)) - yaw).norm() < 1e-9);
}

RC_GTEST_PROP(PointGridOfScan, SelectsWhatTestingEveryPointDoes, (std::uint64_t seed)) {
  Random random({seed});
  const auto near = [&](const Eigen::Vector3d& place, double reach) {
    return Eigen::Vector3d(place + Eigen::Vector3d{random.Symmetric(reach), random.Symmetric(reach),
                                                   random.Symmetric(reach)});
  };
  const Upright upright(near({0, 0, 0}, 1).normalized());
  const LidarBox box{near({0, 0, 0}, 200), near({5, 5, 5}, 4), YawAxes(random.Symmetric(kPi))};
  std::vector<Eigen::Vector3f> points{Eigen::Vector3f::Constant(NAN),
                                      Eigen::Vector3f::Constant(1e30F)};
  for (int k = 0; k < 200; ++k)
    points.emplace_back(near(upright.ToLidar(box).center, 4).cast<float>());
  std::vector<std::uint32_t> selected;
  for (const BoxPoint& point : PointGrid(points, upright).Select(box, 0))
    selected.push_back(point.index);
  std::ranges::sort(selected);
  RC_ASSERT(selected == BoxInterior(upright.ToLidar(box)).Select(points));
}

// The vehicle stands still, and has poses.
class TrackerOfFrames : public testing::Test {
 protected:
  TrackerOfFrames() {
    for (int k = 0; k < 60; ++k) frames.push_back({0.1 * k, Transform::Identity()});
  }

  // A car that drives along x, and is seen from frame `first` to just before `end`.
  void AddCar(double x, double y, double speed, std::size_t first, std::size_t end,
              const Observation& look = {}) {
    for (std::size_t k = first; k < end; ++k) {
      frames[k].observations.emplace_back(look).box = {{x + speed * frames[k].seconds, y, 0},
                                                       {4, 1.8, 1.5}};
    }
  }

  std::vector<Track> Find() {
    int next_id = 100;
    std::vector<ObservedFrame> taken = frames;
    return FindTracks(taken, {.min_track_score = 0.3}, Guesses::kNone, next_id);
  }

  std::vector<ObservedFrame> frames;
};

TEST_F(TrackerOfFrames, BridgesOcclusionsAndFillsOnlyAShortOneUnchecked) {
  AddCar(-20, 3, 10, 0, 10);
  AddCar(-20, 3, 10, 20, 30);
  AddCar(-20, 3, 10, 48, 60);
  const std::vector<Track> tracks = Find();
  ASSERT_EQ(tracks.size(), 1);
  EXPECT_TRUE(tracks[0].states.at(40).is_guess);
  const TrackState& hidden = tracks[0].states.at(15);
  EXPECT_FALSE(hidden.observation || hidden.is_guess);
  EXPECT_NEAR(hidden.box.center.x(), -5, 0.01);
  EXPECT_NEAR(hidden.velocity.x(), 10, 0.01);
}

TEST_F(TrackerOfFrames, GoesByTimeAcrossAHole) {
  for (std::size_t k = 30; k < 60; ++k) frames[k].seconds += 0.6;
  AddCar(0, 3, 10, 0, 60);
  AddCar(-6, 3, 10, 0,
         60);  // After the hole it is where the first would be by the count of frames.
  const std::vector<Track> tracks = Find();
  ASSERT_EQ(tracks.size(), 2);
  for (const TrackState& state : tracks[0].states) EXPECT_EQ(state.observation, 0);
}

TEST_F(TrackerOfFrames, OutvotesAFlipAWrongClassAndAWrongLength) {
  AddCar(10, 3, 0, 0, 60);
  for (std::size_t k = 0; k < 60; k += 5) {
    Observation& odd = frames[k].observations[0];
    odd = {1, {odd.box.center, {5.5, 1.8, 1.5}, YawAxes(kPi)}};
  }
  const std::vector<Track> tracks = Find();
  ASSERT_EQ(tracks.size(), 1);
  EXPECT_EQ(tracks[0].class_index, 0);
  for (const TrackState& state : tracks[0].states) {
    EXPECT_NEAR(std::cos(state.box.Yaw()), 1, 1e-9);
    EXPECT_NEAR(state.box.size.x(), 4, 1e-9);
    EXPECT_TRUE(state.velocity.isZero(0));
  }
}

TEST_F(TrackerOfFrames, WeakBoxesCarryATrackOnBothWaysButStartNone) {
  AddCar(0, 3, 5, 0, 10, {.score = 0.2, .is_weak = true});
  AddCar(0, 3, 5, 10, 30);
  AddCar(0, 3, 5, 30, 40, {.score = 0.2, .is_weak = true});
  AddCar(0, -20, 0, 0, 60, {.score = 0.2, .is_weak = true});
  const std::vector<Track> tracks = Find();
  ASSERT_EQ(tracks.size(), 1);
  EXPECT_EQ(tracks[0].states.size(), 40);
}

TEST_F(TrackerOfFrames, DropsFlickersAndDoubles) {
  AddCar(10, 3, 0, 0, 60);
  AddCar(10.3, 3, 0, 20, 40, {.class_index = 1});
  AddCar(30, -9, 0, 5, 7);
  EXPECT_EQ(Find().size(), 1);
}

TEST_F(TrackerOfFrames, GivenIdsWinOverMotion) {
  AddCar(10, 3, 0, 0, 30, {.given_id = 7});
  AddCar(10, 3, 0, 30, 50, {.given_id = 8});
  AddCar(10, 3, 0, 50, 60);
  const std::vector<Track> tracks = Find();
  ASSERT_EQ(tracks.size(), 2);
  EXPECT_EQ(tracks[0].id, 7);
  EXPECT_EQ(tracks[1].id, 8);
  EXPECT_EQ(tracks[1].states.size(), 30);
}

TEST_F(TrackerOfFrames, ACamerasIdsSettleWhatMotionCannot) {
  // At two frames a second, each car of this queue comes to where the next has just been.
  frames.resize(8);
  for (std::size_t k = 0; k < 8; ++k) frames[k].seconds = 0.5 * static_cast<double>(k);
  for (int car = 0; car < 4; ++car) AddCar(6 * car, 3, 12, 0, 8, {.camera_ids = {{0, car}}});
  const std::vector<Track> tracks = Find();
  ASSERT_EQ(tracks.size(), 4);
  for (const Track& track : tracks) EXPECT_NEAR(track.states.at(4).velocity.x(), 12, 0.1);
}

TEST_F(TrackerOfFrames, FollowsAParkedRowThroughATurnWithNoPoses) {
  for (int car = 0; car < 8; ++car)
    AddCar(5.5 * car + 0.1 * car * car, car % 2 == 0 ? 4 : -7, 0, 0, 60);
  Transform pose = Transform::Identity();
  for (ObservedFrame& frame : frames) {
    frame.world_from_upright.reset();
    for (Observation& one : frame.observations) one.box = Moved(one.box, pose.inverse());
    pose = pose * Eigen::Translation3d(1, 0, 0) *
           Eigen::AngleAxisd(0.01 * frame.seconds, Eigen::Vector3d::UnitZ());
  }
  const std::vector<Track> tracks = Find();
  ASSERT_EQ(tracks.size(), 8);
  for (std::size_t car = 0; car < 8; ++car) {
    for (const TrackState& state : tracks[car].states) EXPECT_EQ(state.observation, car);
    EXPECT_NEAR(tracks[car].states.at(2).velocity.x(), -10, 0.5);
  }
}

}  // namespace
}  // namespace frustum::tracking
