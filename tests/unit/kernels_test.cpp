#include <algorithm>
#include <array>
#include <cmath>

#include "core/random.hpp"
#include "kernels/point_mlp.hpp"
#include "property.hpp"

namespace frustum {
namespace {

using Values = std::vector<float>;
constexpr std::size_t kMaxPoints = 130;

Values Draw(std::size_t count, Random& random, double limit = 1) {
  Values values(count);
  for (float& value : values) value = static_cast<float>(random.Symmetric(limit));
  return values;
}

// A random MLP and set, with widths and counts on both sides of every tile's size.
struct Case {
  explicit Case(Random& random) {
    widths.resize(2 + random.Index(3));
    for (std::ptrdiff_t& width : widths) width = 1 + static_cast<std::ptrdiff_t>(random.Index(40));
    const std::size_t count = 1 + random.Index(kMaxPoints);
    period = random.Chance(0.5) ? count : 1 + random.Index(count);
    arrays.push_back(Draw(count * widths[0], random));
    for (std::size_t i = period * widths[0]; i < arrays[0].size(); ++i) {
      arrays[0][i] = arrays[0][i - period * widths[0]];
    }
    for (std::size_t i = 0; i < count; ++i) {
      mask[i] = i < period ? random.Chance(0.7) : mask[i - period];
    }
    for (std::size_t k = 0; k + 1 < widths.size(); ++k) {
      arrays.push_back(Draw(widths[k] * widths[k + 1], random, 2 / std::sqrt(widths[k])));
      layers.emplace_back(arrays.back().data(), widths[k], widths[k + 1]);
      arrays.push_back(Draw(widths[k + 1], random));
    }
  }

  std::ptrdiff_t Count() const { return std::ssize(arrays[0]) / widths[0]; }

  // Plain loops in double, with `step` times `direction` added to the array at `moved`.
  std::vector<double> Reference(bool pools, std::size_t moved = 0, const Values& direction = {},
                                double step = 0) const {
    const auto at = [&](std::size_t array, std::ptrdiff_t i) {
      return arrays[array][i] + (array == moved && step != 0 ? step * direction[i] : 0);
    };
    std::vector<double> out(pools ? widths.back() : 0);
    for (std::ptrdiff_t point = 0; point < Count(); ++point) {
      std::vector<double> x(widths[0]);
      for (std::ptrdiff_t i = 0; i < widths[0]; ++i) x[i] = at(0, point * widths[0] + i);
      for (std::size_t k = 0; k < layers.size(); ++k) {
        std::vector<double> y(widths[k + 1]);
        for (std::ptrdiff_t j = 0; j < widths[k + 1]; ++j) {
          y[j] = at(2 * k + 2, j);
          for (std::ptrdiff_t i = 0; i < widths[k]; ++i) {
            y[j] += at(2 * k + 1, j * widths[k] + i) * (k == 0 ? x[i] : std::max(x[i], 0.0));
          }
        }
        x = y;
      }
      if (!pools) out.insert(out.end(), x.begin(), x.end());
      for (std::size_t j = 0; pools && mask[point] && j < x.size(); ++j) {
        out[j] = std::max(out[j], x[j]);
      }
    }
    return out;
  }

  std::vector<std::ptrdiff_t> widths;
  std::size_t period = 0;
  std::vector<Values> arrays;  // The points, and then each layer's weights and bias.
  std::array<bool, kMaxPoints> mask{};
  std::vector<PackedLayer> layers;
};

struct Result {
  Values outputs;
  std::vector<Values> gradients;
};

Result RunKernels(const Case& given, bool pools, const Values& output_gradients) {
  PointMlp mlp(given.layers);
  for (std::size_t k = 0; k < given.layers.size(); ++k)
    mlp.SetBias(k, given.arrays[2 * k + 2].data());
  const PointMlp::Set set{given.arrays[0].data(), given.Count(), given.mask.data()};
  Result result{Values(output_gradients.size())};
  for (const Values& array : given.arrays) result.gradients.emplace_back(array.size());
  if (pools) {
    std::vector<std::int32_t> winners(result.outputs.size());
    mlp.Pool(set, result.outputs.data(), winners.data());
    mlp.PoolBackward(set, output_gradients.data(), winners.data(), result.gradients[0].data());
  } else {
    mlp.Map(set, result.outputs.data());
    mlp.MapBackward(set, output_gradients.data(), result.gradients[0].data());
  }
  for (std::size_t k = 0; k < given.layers.size(); ++k) {
    mlp.AddWeightGradient(k, result.gradients[2 * k + 1].data());
    mlp.TakeBiasGradient(k, result.gradients[2 * k + 2].data());
  }
  return result;
}

template <typename A, typename B>
double Dot(const A& a, const B& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += static_cast<double>(a[i]) * b[i];
  return sum;
}

class Kernels : public testing::Test {
 protected:
  void SetUp() override {
    if (!HasSimdKernels()) GTEST_SKIP() << "This processor has no AVX2";
  }
};

RC_GTEST_FIXTURE_PROP(Kernels, MatchPlainLoopsAndFiniteDifferences,
                      (std::uint64_t seed, bool pools)) {
  Random random({seed});
  const Case given(random);
  const std::vector<double> expected = given.Reference(pools);
  const Values weights = Draw(expected.size(), random);
  const Result result = RunKernels(given, pools, weights);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    RC_ASSERT(std::abs(result.outputs[i] - expected[i]) < 1e-4);
  }

  const std::size_t moved = random.Index(given.arrays.size());
  Values direction = Draw(given.arrays[moved].size(), random);
  // The copies of a point move with it.
  const std::size_t cycle = moved == 0 ? given.period * given.widths[0] : direction.size();
  for (std::size_t i = cycle; i < direction.size(); ++i) direction[i] = direction[i - cycle];
  constexpr double kStep = 1e-9;
  const double slope =
      (Dot(given.Reference(pools, moved, direction, kStep), weights) - Dot(expected, weights)) /
      kStep;
  RC_ASSERT(std::abs(Dot(result.gradients[moved], direction) - slope) <
            1e-3 * (1 + std::abs(slope)));
}

TEST_F(Kernels, KeepANanSoThatDivergenceShows) {
  Random random({1});
  Case given(random);
  given.arrays[0][0] = NAN;
  given.mask.fill(true);
  EXPECT_TRUE(std::isnan(RunKernels(given, true, Values(given.widths.back())).outputs[0]));
}

}  // namespace
}  // namespace frustum
