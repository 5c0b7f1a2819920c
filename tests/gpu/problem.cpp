#include "gpu/problem.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include <gtest/gtest.h>

#include "core/random.hpp"
#include "kernels/gpu_chain.hpp"

namespace frustum::gpu {
namespace {

std::vector<float> Draw(std::size_t count, Random& random, double limit) {
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(random.Symmetric(limit));
  return values;
}

double Larger(double a, double b) { return std::isnan(a) || a > b ? a : b; }

std::vector<double> MapPoint(const Problem& problem, std::size_t point) {
  const std::vector<int>& widths = problem.shape.widths;
  const float* first = &problem.points[point * widths[0]];
  std::vector<double> x(first, first + widths[0]);
  for (std::size_t k = 0; k < problem.weights.size(); ++k) {
    const float* bias = problem.biases[k].data();
    if (k == 0 && !problem.set_biases.empty()) {
      bias = &problem.set_biases[problem.owners[point / GpuMlp::kTilePoints] * widths[1]];
    }
    const bool is_output = k + 1 == problem.weights.size() && problem.shape.kind == Kind::kOutputs;
    std::vector<double> y(widths[k + 1]);
    const float* weight = problem.weights[k].data();
    for (double& result : y) {
      double sum = *bias++;
      for (const double value : x) sum += *weight++ * value;
      result = is_output ? sum : Larger(sum, 0);
    }
    x = std::move(y);
  }
  return x;
}

// Copies of arrays where the backend's kernels can reach them.
struct Memory {
  template <typename Value>
  Value* Copy(const std::vector<Value>& values) {
    if (values.empty()) return nullptr;
    auto* copy = static_cast<Value*>(
        blocks.emplace_back(backend.Allocate(values.size() * sizeof(Value))).get());
    std::ranges::copy(values, copy);
    return copy;
  }

  Backend& backend;
  std::vector<std::shared_ptr<void>> blocks;
};

// In pairs.
std::vector<std::uint32_t> ToBf16(const std::vector<float>& values) {
  std::vector<std::uint32_t> pairs;
  for (std::size_t i = 0; i < values.size(); i += 2) {
    pairs.push_back(RoundPair(values[i], values[i + 1]));
  }
  return pairs;
}

}  // namespace

Problem::Problem(Shape its_shape, std::vector<std::int64_t> its_owners)
    : shape(std::move(its_shape)), owners(std::move(its_owners)) {
  Random random{1};
  for (const std::int64_t owner : owners) sets = std::max(sets, owner + 1);
  for (std::size_t k = 0; k + 1 < shape.widths.size(); ++k) {
    const int inputs = shape.widths[k];
    weights.push_back(Draw(inputs * shape.widths[k + 1], random, std::sqrt(6.0 / inputs)));
    biases.push_back(Draw(shape.widths[k + 1], random, 0.5));
  }
  points = Draw(owners.size() * GpuMlp::kTilePoints * shape.widths[0], random, 2);
  if (shape.input == Input::kBf16) {
    for (float& value : points) value = FromPair(RoundPair(value, 0), 0);
  }
}

void Problem::DrawSetBiases() {
  Random random{2};
  set_biases = Draw(sets * shape.widths[1], random, 1);
}

std::vector<GpuMlp::Layer> Problem::Layers() const {
  std::vector<GpuMlp::Layer> layers(weights.size());
  for (std::size_t k = 0; k < weights.size(); ++k) {
    layers[k] = {weights[k].data(), biases[k].data(), shape.widths[k], shape.widths[k + 1]};
  }
  return layers;
}

std::vector<double> Problem::Expected() const {
  const bool pools = shape.kind == Kind::kPool;
  std::vector<double> out(pools ? sets * shape.widths.back() : 0);
  for (std::size_t point = 0; point < owners.size() * GpuMlp::kTilePoints; ++point) {
    if (!mask.empty() && mask[point] == 0) continue;
    const std::vector<double> y = MapPoint(*this, point);
    if (pools) {
      double* maxima = &out[owners[point / GpuMlp::kTilePoints] * y.size()];
      std::ranges::transform(y, std::span(maxima, y.size()), maxima, Larger);
    } else {
      out.insert(out.end(), y.begin(), y.end());
    }
  }
  return out;
}

std::vector<double> Problem::Run(Backend& backend) const {
  constexpr std::size_t kMargin = 4096;
  constexpr std::uint32_t kUntouched = 0x00010001;  // Tiny, so that a stray maximum would raise it.
  const std::unique_ptr<GpuMlp> mlp = backend.Create(shape.kind, shape.input, Layers());
  if (mlp == nullptr) throw std::runtime_error("these widths have no kernel");

  const bool pools = shape.kind == Kind::kPool;
  const std::size_t count =
      (pools ? sets : owners.size() * GpuMlp::kTilePoints) * shape.widths.back();
  const std::size_t words = shape.kind == Kind::kFeatures ? count / 2 : count;
  Memory memory{backend};
  std::uint32_t* out = memory.Copy(std::vector(words + 2 * kMargin, kUntouched)) + kMargin;
  std::fill_n(out, words, pools ? 0 : ~0U);
  const GpuMlp::Tiles tiles{.points = shape.input == Input::kBf16
                                          ? static_cast<void*>(memory.Copy(ToBf16(points)))
                                          : memory.Copy(points),
                            .count = std::ssize(owners),
                            .owners = pools || !set_biases.empty() ? memory.Copy(owners) : nullptr,
                            .mask = reinterpret_cast<const bool*>(memory.Copy(mask)),
                            .set_biases = memory.Copy(set_biases)};
  backend.Finish([&](void* stream) { mlp->Run(tiles, out, stream); });

  EXPECT_EQ(std::count(out - kMargin, out, kUntouched), kMargin);
  EXPECT_EQ(std::count(out + words, out + words + kMargin, kUntouched), kMargin);
  std::vector<double> values(count);
  for (std::size_t i = 0; i < count; ++i) {
    values[i] = shape.kind == Kind::kFeatures ? FromPair(out[i / 2], static_cast<int>(i % 2))
                                              : std::bit_cast<float>(out[i]);
  }
  return values;
}

double RelativeError(const std::vector<double>& actual, const std::vector<double>& expected) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (actual.size() != expected.size()) return kInfinity;
  double error = 0;
  double scale = std::numeric_limits<double>::min();
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (std::isnan(actual[i]) != std::isnan(expected[i])) return kInfinity;
    error = std::fmax(error, std::abs(actual[i] - expected[i]));
    scale = std::fmax(scale, std::abs(expected[i]));
  }
  return error / scale;
}

}  // namespace frustum::gpu
