#include "dataset/augment.hpp"

#include <algorithm>
#include <set>

#include "core/classes.hpp"
#include "dataset/batch.hpp"
#include "geometry/boxes.hpp"
#include "property.hpp"
#include "support.hpp"

namespace frustum {
namespace {

constexpr AugmentOptions kEverything{0.1, 0.1, 0.5, 0.1, 0.25, 0.25, 0.08, 0.2, 0.25, 0.25};

struct Street {
  LabeledScene made = SimulateScene(QuickSimulation(), 2);
  CameraView view{made.scene, kDefaultNearClip};
  std::vector<TrainingObject> objects =
      ExtractTrainingObjects(view, made.scene.calibration, made.labels, DefaultClasses());
};

const Street& TheStreet() {
  static const Street kStreet;
  return kStreet;
}

struct Sample {
  std::vector<FrustumPoint> points;
  std::vector<std::int64_t> labels;
  Box3d box;
};

Sample Draw(const TrainingObject& object, const AugmentOptions& options, std::size_t count,
            std::uint64_t seed) {
  Sample sample{std::vector<FrustumPoint>(count), std::vector<std::int64_t>(count)};
  Random random({seed});
  sample.box = DrawSample(object, options, random, sample.points, sample.labels);
  return sample;
}

const TrainingObject& Pick(std::uint64_t seed) {
  return TheStreet().objects.at(seed % TheStreet().objects.size());
}

TEST(TrainingObject, StartsWithTheFrustumThatInferenceCuts) {
  const Street& street = TheStreet();
  ASSERT_GE(street.objects.size(), 2);
  for (const TrainingObject& object : street.objects) {
    const Box2d& box = object.record.box2d;
    EXPECT_THAT(std::span(object.points).first(object.record.inside_count),
                testing::ElementsAreArray(street.view.Cut(box, street.view.Select(box), 0).points));
    EXPECT_GT(object.points.size(), object.record.inside_count);
  }
}

RC_GTEST_PROP(Augment, KeepsLabelsTrueToTheBoxAndChannelsInRange, (std::uint64_t seed)) {
  const Sample sample = Draw(Pick(seed), kEverything, 200, seed);
  const auto scaled = [&](double padding) {
    const Box3d& box = sample.box;
    return BoxInterior({box.bottom_center + Eigen::Vector3d(0, padding, 0),
                        box.length + 2 * padding, box.width + 2 * padding, box.height + 2 * padding,
                        box.heading});
  };
  for (std::size_t i = 0; i < sample.points.size(); ++i) {
    const FrustumPoint& point = sample.points[i];
    const Eigen::Vector3d at(point[kX], point[kY], point[kZ]);
    RC_ASSERT(scaled(sample.labels[i] == 1 ? 1e-4 : -1e-4).Contains(at) == (sample.labels[i] == 1));
    RC_ASSERT(std::abs(point[kDu]) <= 1.0001F && std::abs(point[kDv]) <= 1.0001F);
    RC_ASSERT(point[kIntensity] >= 0 && point[kIntensity] <= 1 && point[kRed] <= 1);
  }
}

// In any true frustum the centre ray is +z, so a point's side of it agrees with its du.
RC_GTEST_PROP(Augment, TurnsToTheMovedBoxsOwnRayAndMirrorsDu, (std::uint64_t seed)) {
  for (const FrustumPoint& point :
       Draw(Pick(seed), {.box_shift = 0.15, .box_scale = 0.1, .mirror = 0.5}, 200, seed).points) {
    RC_ASSERT(std::abs(point[kDu]) < 1e-3 || (point[kDu] > 0) == (point[kX] > 0));
  }
}

RC_GTEST_PROP(Augment, RepeatsNoPointUntilAllAreUsed, (std::uint64_t seed)) {
  const TrainingObject& object = Pick(seed);
  const std::size_t count = 1 + Random({seed}).Index(2 * object.record.inside_count);
  const std::vector<FrustumPoint> points = Draw(object, {}, count, seed).points;
  RC_ASSERT(std::set(points.begin(), points.end()).size() ==
            std::min(count, object.record.inside_count));
}

TEST(Augment, MirrorsTheHeadingAndDropsChannels) {
  const TrainingObject& object = Pick(0);
  const Sample sample = Draw(object, {.mirror = 1, .drop_color = 1}, 50, 0);
  EXPECT_NEAR(WrapAngle(sample.box.heading - (kPi - object.record.box.heading)), 0, 1e-12);
  EXPECT_TRUE(std::ranges::all_of(
      sample.points, [](const FrustumPoint& p) { return p[kRed] + p[kGreen] + p[kBlue] == 0; }));
  EXPECT_TRUE(
      std::ranges::any_of(sample.points, [](const FrustumPoint& p) { return p[kIntensity] > 0; }));
}

TEST(Augment, ShiftsTheDepthBothWays) {
  std::set<bool> is_farther;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    is_farther.insert(Draw(Pick(0), {.depth_shift = 0.1}, 1, seed).box.bottom_center.z() >
                      Pick(0).record.box.bottom_center.z());
  }
  EXPECT_EQ(is_farther.size(), 2);
}

TEST(Augment, RefusesToReachPastTheStoredMargin) {
  EXPECT_THAT(([] { AugmentOptions{.box_shift = 0.2, .box_scale = 0.1}.Check(); }),
              Fails<OptionError>("the margin"));
}

TEST(SampleOrder, VisitsEveryObjectOnceAnEpochAndCanStartAnywhere) {
  const BatchOptions options{.batch_size = 4, .seed = 5};
  SampleOrder order(10, options);
  std::vector<std::size_t> seen;
  for (std::size_t step = 0; step < 5; ++step) {
    std::ranges::copy(order.ObjectsOf(step), std::back_inserter(seen));
  }
  EXPECT_EQ(std::set(seen.begin(), seen.begin() + 10).size(), 10);
  EXPECT_EQ(std::set(seen.begin() + 10, seen.end()).size(), 10);
  EXPECT_FALSE(std::equal(seen.begin(), seen.begin() + 10, seen.begin() + 10));
  EXPECT_EQ(SampleOrder(10, options).ObjectsOf(3),
            std::vector(seen.begin() + 12, seen.begin() + 16));
}

}  // namespace
}  // namespace frustum
