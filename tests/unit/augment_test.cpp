#include "train/samples/augment.hpp"

#include <algorithm>
#include <set>

#include "core/classes.hpp"
#include "geometry/boxes.hpp"
#include "property.hpp"
#include "support.hpp"
#include "train/samples/batch.hpp"

namespace frustum {
namespace {

constexpr AugmentOptions kEverything{0.1, 0.1, 0.5, 0.1, 0.25, 0.25, 0.08, 0.2, 0.25, 0.25, 2, 0.3};

struct Street {
  LabeledScene made = SimulateScene(QuickSimulation(), 2);
  CameraView view{made.scene.cloud, made.scene.views[0], kDefaultNearClip};
  std::vector<TrainingObject> objects =
      ExtractTrainingObjects(view, made.scene.views[0].calibration, made.labels, DefaultClasses());
};

const Street& TheStreet() {
  static const Street kStreet;
  return kStreet;
}

struct Sample {
  std::vector<FrustumPoint> points;
  std::vector<std::int64_t> labels;
  KittiBox box;
  FrustumSides sides;
};

Sample Draw(const TrainingObject& object, const AugmentOptions& options, std::size_t count,
            std::uint64_t seed, double margin = 0) {
  Sample sample{std::vector<FrustumPoint>(count), std::vector<std::int64_t>(count)};
  Random random({seed});
  sample.box =
      DrawSample(object, options, random, sample.points, sample.labels, {margin}, &sample.sides);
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
    const KittiBox& box = sample.box;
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

TEST(TrainingObject, GivesTheFrustumThatInferenceCutsWithAMargin) {
  const Street& street = TheStreet();
  for (const TrainingObject& object : street.objects) {
    const Box2d& box = object.record.box2d;
    std::vector<std::uint32_t> selection = street.view.Select(box);
    street.view.SelectMargin(box, 0.1, selection);
    const Frustum expected = street.view.Cut(box, selection, 0);
    EXPECT_EQ(CutFrustum(object, 0.1).points, expected.points);
    EXPECT_EQ(CutFrustum(object, 0.1).sides.planes, expected.sides.planes);
    EXPECT_EQ(CutFrustum(object, 0).points.size(), object.record.inside_count);
  }
}

TEST(TrainingObject, AnEstimatedWindowPutsTheObjectWhereItIs) {
  for (const TrainingObject& object : TheStreet().objects) {
    const BoxWindow window = EstimateWindow(object);
    EXPECT_EQ(window.is_cut, object.record.window.is_cut);
    const Eigen::Vector4d center = object.record.box.Center().homogeneous();
    EXPECT_LT(((window.offsets_from_frustum * center).hnormalized() -
               (object.record.window.offsets_from_frustum * center).hnormalized())
                  .norm(),
              0.05);
  }
}

RC_GTEST_PROP(Augment, MovesTheSidesWithThePoints, (std::uint64_t seed)) {
  const Sample sample = Draw(Pick(seed), kEverything, 200, seed, /*margin=*/0.1);
  for (const FrustumPoint& point : sample.points) {
    const std::array inside{1 + point[kDu], 1 + point[kDv], 1 - point[kDu], 1 - point[kDv]};
    for (int side = 0; side < 4; ++side) {
      const auto [a, b, c, d] = sample.sides.planes[side];
      RC_ASSERT(inside[side] > -0.2001F);
      if (std::hypot(a, b, c) == 0 || std::abs(inside[side]) < 1e-3) continue;
      RC_ASSERT((a * point[kX] + b * point[kY] + c * point[kZ] + d > 0) == (inside[side] > 0));
    }
  }
}

TEST(Augment, DropsWholeBandsOfElevation) {
  // A wall 20 m away, in 400 rows of two points, which cover about ten bands.
  TrainingObject wall{.record = {.inside_count = 800},
                      .foreground = std::vector<std::uint8_t>(800, 1)};
  for (int i = 0; i < 800; ++i) {
    const int row = i / 2;
    wall.points.push_back({i % 2 == 0 ? -0.1F : 0.1F, 0.0033F * static_cast<float>(row), 20});
  }
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const std::vector<FrustumPoint> points = Draw(wall, {.drop_beams = 1}, 800, seed).points;
    std::set<float> rows;
    for (const FrustumPoint& point : points) rows.insert(point[kY]);
    EXPECT_EQ(std::set(points.begin(), points.end()).size(), 2 * rows.size());
    EXPECT_THAT(rows.size(), testing::AllOf(testing::Ge(78), testing::Le(202)));
  }
}

TEST(SampleOrder, MixesSourcesByWeightInEveryBatchAndCanStartAnywhere) {
  const std::vector<WeightedRun> runs{{1000, 1}, {0, 5}, {7, 2}, {50, 0}, {3, 1}};
  const BatchOptions options{.batch_size = 8, .seed = 5};
  SampleOrder order(runs, options);
  std::multiset<std::size_t> seen;
  for (std::size_t step = 0; step < 21; ++step) {
    const std::vector<std::size_t> objects = order.ObjectsOf(step);
    EXPECT_EQ(std::ranges::count_if(objects, [](std::size_t i) { return i < 1000; }), 2);
    EXPECT_EQ(SampleOrder(runs, options).ObjectsOf(step), objects);
    seen.insert(objects.begin(), objects.end());
  }
  for (std::size_t i = 1000; i < 1060; ++i) {
    EXPECT_EQ(seen.count(i), i < 1007 ? 12 : i < 1057 ? 0 : 14) << i;
  }
}

}  // namespace
}  // namespace frustum
