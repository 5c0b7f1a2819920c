#include "train/models/pointnet/point_loss.hpp"

#include <algorithm>
#include <cmath>

#include <ATen/ops/tensor.h>

#include "networks/torch_support.hpp"

namespace frustum {
namespace {

// One frustum's loss, point by point.
double Reference(std::span<const float> margins, std::span<const std::int64_t> labels,
                 const PointLossOptions& options) {
  std::vector<std::pair<double, double>> counted;  // Loss and weight, the hardest first.
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (labels[i] == kIgnoreLabel || options.class_weights[labels[i]] == 0) continue;
    const double wrong = labels[i] == 1 ? -margins[i] : margins[i];
    counted.emplace_back(std::max(wrong, 0.0) + std::log1p(std::exp(-std::abs(wrong))),
                         options.class_weights[labels[i]]);
  }
  std::ranges::sort(counted, std::greater());
  double sum = 0;
  double weights = 0;
  for (const auto& [loss, weight] : counted) {
    const std::size_t last = std::min<std::size_t>(options.hard_min_kept, counted.size()) - 1;
    if (options.hard_threshold < 1 && std::exp(-loss) >= options.hard_threshold &&
        loss < counted[last].first - 1e-9) {
      continue;
    }
    sum += weight * loss;
    weights += weight;
  }
  return weights > 0 ? sum / weights : 0;
}

void ExpectReference(const std::vector<float>& values, const std::vector<std::int64_t>& labels,
                     const PointLossOptions& options, at::Device place) {
  const at::Tensor margins = at::tensor(values).view({2, -1}).to(place).detach().requires_grad_();
  const at::Tensor targets = at::tensor(labels).view({2, -1}).to(place);
  const at::Tensor loss = PointLoss(margins, targets, options);
  const std::size_t half = values.size() / 2;
  const double expected =
      (Reference(std::span(values).first(half), std::span(labels).first(half), options) +
       Reference(std::span(values).last(half), std::span(labels).last(half), options)) /
      2;
  EXPECT_NEAR(loss.item<double>(), expected, 1e-5 * (1 + expected));
  loss.backward();
  EXPECT_TRUE(margins.grad().isfinite().all().item<bool>());
  EXPECT_FALSE(margins.grad().masked_select(targets == kIgnoreLabel).any().item<bool>());
}

class PointLosses : public OnDevice {};

TEST_P(PointLosses, FollowTheirDefinition) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Random random({seed});
    std::vector<float> margins(2 * (1 + random.Index(20)));
    std::vector<std::int64_t> labels(margins.size());
    const double ignored = random.Uniform();
    for (std::size_t i = 0; i < margins.size(); ++i) {
      margins[i] = static_cast<float>(random.Symmetric(4));
      labels[i] =
          random.Chance(ignored) ? kIgnoreLabel : static_cast<std::int64_t>(random.Index(2));
    }
    ExpectReference(margins, labels,
                    {{static_cast<double>(random.Index(3)), random.Uniform(0.1, 5)},
                     random.Chance(0.3) ? 1 : random.Uniform(),
                     static_cast<int>(1 + random.Index(25))},
                    Weights(GetParam(), 0).Place());
  }
}

TEST_P(PointLosses, AreFiniteWhenAllIsIgnoredConfidentOrTied) {
  for (const float margin : {0.0F, 1e4F, -1e30F}) {
    for (const std::int64_t label : {0, 1, 255}) {
      for (const double threshold : {0.0, 0.5, 1.0}) {
        ExpectReference(std::vector(8, margin), std::vector(8, label), {{1, 2}, threshold, 2},
                        Weights(GetParam(), 0).Place());
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, PointLosses, testing::Values(kCpuFp32, kGpuFp32));

}  // namespace
}  // namespace frustum
