#include <algorithm>
#include <map>

#include <tbb/task_arena.h>

#include "core/upright.hpp"
#include "engine/pillars/pillar_engine.hpp"
#include "engine/pillars/votes.hpp"
#include "geometry/overlap.hpp"
#include "io/bundled_models.hpp"
#include "sim/town_scans.hpp"
#include "support.hpp"

namespace frustum {
namespace {

CellValues DrawCellValues(Eigen::Index rows, Eigen::Index columns, Random& random) {
  return CellValues::NullaryExpr(rows, columns,
                                 [&] { return static_cast<float>(random.Symmetric(1)); });
}

TEST(SparseConv, IsTheSumOverEachCellsOccupiedNeighbours) {
  Random random({1});
  std::map<CellKey, int> numbers;
  for (int k = 0; k < 600; ++k)
    numbers[static_cast<CellKey>((1 + random.Index(30)) * kCellKeyRow + 1 + random.Index(30))] = 0;
  std::vector<CellKey> keys;
  for (auto& [key, number] : numbers) {
    number = static_cast<int>(keys.size());
    keys.push_back(key);
  }
  const auto cells = static_cast<int>(keys.size());
  const CellValues x = DrawCellValues(cells, 16, random);
  const CellValues weights = DrawCellValues(Eigen::Index{9} * 16, 48, random);
  CellValues expected = CellValues::Zero(cells, 48);
  for (const auto& [key, number] : numbers) {
    for (Eigen::Index tap = 0; tap < 9; ++tap) {
      const auto other = numbers.find(key + (tap / 3 - 1) * kCellKeyRow + tap % 3 - 1);
      if (other != numbers.end())
        expected.row(number) += x.row(other->second) * weights.middleRows(16 * tap, 16);
    }
  }
  const std::vector<CellLevel> pyramid = MakeCellPyramid(keys, 1);
  const SparseConv conv{pyramid[0].around, false, 16, 48};
  CellValues whole = CellValues::Zero(cells, 48);
  conv.Add(x.data(), weights.data(), 0, cells, whole.data());
  EXPECT_LT((whole - expected).cwiseAbs().maxCoeff(), 1e-4);
  CellValues in_parts = CellValues::Zero(cells, 48);
  for (int first = 0; first < cells; first += 37)
    conv.Add(x.data(), weights.data(), first, std::min(first + 37, cells), in_parts.data());
  EXPECT_EQ(in_parts, whole);
}

TEST(Pillars, DependNeitherOnTheOriginsHeightNorOnTheReach) {
  std::vector<Eigen::Vector3f> points = sim::SimulateTownScan(1, Random({3})).points;
  // On a grid of a binary fraction, so that moving them rounds nothing.
  for (Eigen::Vector3f& point : points) point = (point * 256).array().round() / 256;
  std::erase_if(points, [](const Eigen::Vector3f& point) { return point.norm() > 40; });
  const Pillars pillars = MakePillars(points, 80);
  ASSERT_GT(pillars.keys.size(), 300);
  EXPECT_TRUE(std::ranges::is_sorted(pillars.keys));
  const auto common = [&](const Pillars& other) {
    std::vector<CellKey> both;
    std::ranges::set_intersection(pillars.keys, other.keys, std::back_inserter(both));
    return static_cast<double>(both.size()) /
           static_cast<double>(std::max(pillars.keys.size(), other.keys.size()));
  };
  EXPECT_GT(common(MakePillars(points, 150)), 0.97);
  for (Eigen::Vector3f& point : points) point.z() += 4;
  EXPECT_GT(common(MakePillars(points, 80)), 0.995);
  EXPECT_TRUE(MakePillars({}, 80).keys.empty());
}

TEST(Votes, GiveBackEachBoxOnceAlsoInARowOfBicycles) {
  const std::vector<std::string> classes{"Car", "Bicycle"};
  std::vector<FrameObject> truths{{"Car", 1, {{10, 3, -1}, {4.4, 1.8, 1.5}, YawAxes(2.5)}}};
  for (int k = 0; k < 4; ++k)
    truths.push_back({"Bicycle", 1, {{5, 0.5 * k, -1}, {1.7, 0.55, 1}, YawAxes(k % 2 * kPi)}});
  Random random({1});
  Pillars pillars;
  CellValues outputs = CellValues::Zero(8 * std::ssize(truths), 16);
  for (int k = 0; k < outputs.rows(); ++k) {
    const FrameObject& truth = truths[k % truths.size()];
    const Eigen::Vector3d foot = truth.box.Corners().at(k % 4);
    pillars.places.push_back({foot.cast<float>()});
    outputs(k, kOnObject) = 3;
    outputs.row(k).segment<BoxCode::SizeAtCompileTime>(kToCenter) =
        EncodeBox(truth.box, foot.cast<float>()) +
        0.02F * DrawCellValues(1, BoxCode::SizeAtCompileTime, random);
    outputs(k, kFirstClass + (truth.class_name == "Car" ? 0 : 1)) = 2;
  }
  const std::vector<FrameObject> found = CountVotes(pillars, outputs, classes);
  ASSERT_EQ(found.size(), truths.size());
  for (const FrameObject& truth : truths) {
    const FrameObject best = std::ranges::max(
        found, {}, [&](const FrameObject& one) { return Iou3d(one.box, truth.box); });
    EXPECT_GT(Iou3d(best.box, truth.box), 0.9);
    EXPECT_GT(best.box.axes.col(0).dot(truth.box.axes.col(0)), 0.99);
    EXPECT_EQ(best.class_name, truth.class_name);
  }
}

TEST(PillarEngine, GivesTheSameBitsOnAnyNumberOfThreads) {
  const std::filesystem::path path = BundledModel(kScanModel);
  const PillarEngine engine(ReadSafetensors(path), path);
  const Pillars pillars = MakePillars(sim::SimulateTownScan(kPi, Random({1})).points, 80);
  ASSERT_GT(pillars.keys.size(), 2 * kCellsPerTask);
  const auto run = [&](int threads) {
    return tbb::task_arena(threads).execute([&] { return engine.Run(pillars); });
  };
  EXPECT_TRUE(run(1) == run(3));
}

}  // namespace
}  // namespace frustum
