// Each test runs twice: in the emulator, and on a GPU if there is one.

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include <gtest/gtest.h>

#include "core/random.hpp"
#include "gpu/problem.hpp"
#include "kernels/gpu_plan.hpp"

namespace frustum::gpu {
namespace {

using enum Kind;
using enum Input;

constexpr int kPoints = GpuMlp::kTilePoints;
constexpr double kTolerance = 0.015;  // A few roundings to bf16, each of up to 0.004.

std::vector<Shape> PresetShapes() {
  return {{kFeatures, kFloat, {9, 64, 64}},     {kFeatures, kFloat, {9, 64, 64, 64}},
          {kFeatures, kFloat, {4, 64, 64, 64}}, {kFeatures, kFloat, {9, 32, 32}},
          {kPool, kBf16, {64, 64, 128, 1024}},  {kPool, kBf16, {64, 128, 1024}},
          {kPool, kBf16, {32, 64, 128}},        {kOutputs, kBf16, {64, 512, 256, 128, 128, 2}},
          {kOutputs, kBf16, {32, 64, 32, 2}},   {kOutputs, kFloat, {8, 32, 16, 1}},
          {kPool, kFloat, {3, 128, 128, 256}},  {kPool, kFloat, {3, 128, 128, 256, 512}},
          {kPool, kFloat, {3, 32, 64}},         {kPool, kFloat, {3, 32, 64, 128}},
          {kPool, kFloat, {12, 32, 64, 256}},   {kPool, kFloat, {12, 64, 128, 512}},
          {kFeatures, kFloat, {13, 32, 64}},    {kPool, kBf16, {64, 64, 256}},
          {kOutputs, kBf16, {64, 64, 32, 2}}};
}

std::vector<Shape> SmallShapes() {
  return {{kFeatures, kFloat, {9, 32, 32}},
          {kPool, kFloat, {3, 32, 64}},
          {kOutputs, kBf16, {32, 64, 32, 2}}};
}

// Sets of three tiles, so that some span two blocks.
std::vector<std::int64_t> Owners(int tiles) {
  std::vector<std::int64_t> owners(tiles);
  for (int i = 0; i < tiles; ++i) owners[i] = i / 3;
  return owners;
}

class GpuMlpTest : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    backend_ = IsReal() ? CudaBackend() : EmulatedBackend();
    if (backend_ == nullptr) GTEST_SKIP() << "needs CUDA and a GPU of compute capability 8.0";
  }

  static bool IsReal() { return GetParam(); }

  void ExpectMatch(const Problem& problem) {
    EXPECT_LE(RelativeError(problem.Run(*backend_), problem.Expected()), kTolerance)
        << testing::PrintToString(problem.shape.widths) << ", " << problem.owners.size()
        << " tiles";
  }

 private:
  std::unique_ptr<Backend> backend_;
};

TEST_P(GpuMlpTest, MatchesPlainLoopsForEveryPreset) {
  std::set<std::size_t> covered;
  for (const Shape& shape : PresetShapes()) {
    Problem problem(shape, IsReal() ? Owners(75) : std::vector<std::int64_t>{1, 0});
    if (shape.kind == kOutputs && shape.input == kBf16) problem.DrawSetBiases();
    ExpectMatch(problem);
    if (const auto plan = Plan::Find(shape.kind, shape.input, problem.Layers())) {
      covered.insert(plan->Index());
    }
  }
  EXPECT_EQ(covered.size(), kChains.size());
}

TEST_P(GpuMlpTest, FillsWholeBlocksOfTheWideKernel) {
  ExpectMatch(Problem({kOutputs, kBf16, {64, 512, 256, 128, 128, 2}}, Owners(kWarps + 1)));
}

TEST_P(GpuMlpTest, TakesAnyNumberOfTiles) {
  for (const Shape& shape : SmallShapes()) {
    for (const int tiles : {0, 1, kWarps - 1, kWarps, kWarps + 1, IsReal() ? 5001 : 19}) {
      ExpectMatch(Problem(shape, Owners(tiles)));
    }
  }
}

TEST_P(GpuMlpTest, TakesSetsAndTheirBiasesInAnyOrder) {
  for (const Shape& shape : SmallShapes()) {
    Problem problem(shape, {4, 0, 4, 2, 2, 0, 5, 4, 0, 2, 4});  // Sets 1 and 3 have no tile.
    problem.DrawSetBiases();
    ExpectMatch(problem);
  }
}

TEST_P(GpuMlpTest, PadsNarrowerLayers) {
  for (int inputs = 1; inputs <= kMaxFloatInputs; ++inputs) {
    ExpectMatch(
        Problem({kOutputs, kFloat, {inputs, 32, 2 * inputs, 1 + inputs % kMaxOutputs}}, {0}));
  }
  ExpectMatch(Problem({kPool, kFloat, {5, 32, 50, 128}}, {0}));
}

TEST_P(GpuMlpTest, PoolsOnlyThePointsOfTheMask) {
  for (const Shape& shape : {Shape{kPool, kFloat, {3, 32, 64}}, {kPool, kBf16, {32, 64, 128}}}) {
    Problem problem(shape, Owners(3 * kWarps + 1));
    Random random{3};
    problem.mask.resize(problem.owners.size() * kPoints);
    ExpectMatch(problem);

    // A block with half of its points, one with none, and one with a point in every other tile.
    for (int i = 0; i < kWarps * kPoints; ++i) problem.mask[i] = random.Chance(0.5) ? 1 : 0;
    for (int i = 0; i < kWarps; i += 2) problem.mask[(2 * kWarps + i) * kPoints + 5 * i] = 1;
    problem.mask.back() = 1;
    for (std::size_t i = 0; i < problem.mask.size(); ++i) {
      if (problem.mask[i] == 0) problem.points[i * shape.widths[0]] = std::nanf("");
    }
    ExpectMatch(problem);
  }
}

TEST_P(GpuMlpTest, KeepsANanToItsPointOrSet) {
  for (const Shape& shape : SmallShapes()) {
    Problem problem(shape, {0, 0, 1, 2, 2});
    problem.points[13 * shape.widths[0] + 1] = std::nanf("");
    problem.points[(4 * kPoints + 30) * shape.widths[0]] = -std::nanf("");
    ASSERT_TRUE(std::ranges::any_of(problem.Expected(), [](double x) { return std::isnan(x); }));
    ExpectMatch(problem);
  }
}

TEST_P(GpuMlpTest, ResolvesCentimetresAtEightyMetres) {
  constexpr float kDepth = 80;  // Where bf16 moves in steps of 0.5.
  Problem problem({kFeatures, kFloat, {1, 32, 32}}, {0});
  for (float& value : problem.points) value = kDepth + value / 8;
  for (std::size_t i = 0; i < 32; ++i) problem.biases[0][i] = -kDepth * problem.weights[0][i];
  std::ranges::fill(problem.biases[1], 0);
  ExpectMatch(problem);
}

INSTANTIATE_TEST_SUITE_P(, GpuMlpTest, testing::Bool(),
                         [](const auto& test) { return test.param ? "OnGpu" : "Emulated"; });

}  // namespace
}  // namespace frustum::gpu
