#include "models/estimate.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/InferenceMode.h>

#include "core/angles.hpp"
#include "frustum/error.hpp"
#include "models/ragged.hpp"

namespace frustum {
namespace {

// The lower of two middle values, as in training.
float Median(const Frustum& frustum, Channel channel) {
  std::vector<float> values(frustum.points.size());
  std::ranges::transform(frustum.points, values.begin(),
                         [&](const FrustumPoint& point) { return point[channel]; });
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

// The positions that the box networks see, as rows of three. Appends their centroid.
std::vector<float> MaskPositions(const Frustum& frustum, std::span<const float> margins,
                                 std::vector<float>& centroids) {
  const float best = std::ranges::max(margins);
  const float threshold =
      best > 0 ? 0 : std::min(best - kEmptyMaskSlack, std::nextafter(best, -INFINITY));
  std::vector<float> positions;
  for (std::size_t i = 0; i < margins.size(); ++i) {
    const FrustumPoint& point = frustum.points[i];
    if (margins[i] > threshold) {
      positions.insert(positions.end(), {point[kX], point[kY], point[kZ]});
    }
  }
  const Eigen::Vector3d centroid =
      Eigen::Matrix3Xf::Map(positions.data(), 3, std::ssize(positions) / 3)
          .cast<double>()
          .rowwise()
          .mean();
  for (const double value : centroid) centroids.push_back(static_cast<float>(value));
  return positions;
}

// The same values on the host. A model that overflows is refused rather than written out.
at::Tensor Fetch(const at::Tensor& tensor) {
  at::Tensor values = tensor.cpu().contiguous();
  const std::span all(values.const_data_ptr<float>(), values.numel());
  if (!std::ranges::all_of(all, [](float value) { return std::isfinite(value); })) {
    throw Error("the model's output is not finite");
  }
  return values;
}

void StoreBoxes(const BoxTensors& boxes, std::span<FrustumEstimate> estimates) {
  const at::Tensor rows =
      Fetch(at::cat({boxes.centers, boxes.sizes, boxes.headings.unsqueeze(1)}, 1));
  for (std::size_t k = 0; k < estimates.size(); ++k) {
    const float* row = rows.const_data_ptr<float>() + 7 * k;
    estimates[k].box = {
        {row[0], row[1] + row[5] / 2, row[2]}, row[3], row[4], row[5], WrapAngle(row[6])};
  }
}

void StoreQualities(const at::Tensor& logits, std::span<FrustumEstimate> estimates) {
  const at::Tensor qualities = Fetch(logits.sigmoid());
  for (std::size_t k = 0; k < estimates.size(); ++k) {
    estimates[k].quality = qualities.const_data_ptr<float>()[k];
  }
}

}  // namespace

void EstimateBatch(const FrustumNet& net, std::span<const Frustum> frustums,
                   std::span<FrustumEstimate> estimates) {
  // Both are per thread, and this runs on any of TBB's.
  const at::Device place = net.GetWeights().Place();
  const c10::DeviceGuard on_device(place);
  const c10::InferenceMode without_gradients;
  const auto rows = [&](const std::vector<float>& values) {
    return at::tensor(values).view({std::ssize(frustums), -1}).to(place);
  };

  std::vector<std::span<const float>> sets;
  std::vector<std::int64_t> class_indices;
  std::vector<float> medians;
  std::vector<float> sides;
  for (const Frustum& frustum : frustums) {
    sets.emplace_back(frustum.points[0].data(), frustum.points.size() * kNumChannels);
    class_indices.push_back(frustum.class_index);
    for (const Channel axis : {kX, kY, kZ}) medians.push_back(Median(frustum, axis));
    std::ranges::copy(std::bit_cast<std::array<float, kSidesWidth>>(frustum.sides),
                      std::back_inserter(sides));
  }
  const at::Tensor classes = at::tensor(class_indices).to(place);
  const RaggedBatch points = PackSets(sets, kNumChannels, place);
  Prediction prediction{net.Segment(points.sets, rows(medians), classes, Mode::kInfer)};
  at::Tensor margins = Fetch(Margins(prediction.logits));
  const auto margins_of = [&](std::size_t k) {
    return std::span(margins.const_data_ptr<float>() + points.offsets[k],
                     frustums[k].points.size());
  };

  std::vector<std::vector<float>> masked(frustums.size());
  std::vector<float> centroids;
  for (std::size_t k = 0; k < frustums.size(); ++k) {
    sets[k] = masked[k] = MaskPositions(frustums[k], margins_of(k), centroids);
  }
  prediction.box =
      net.FitBoxes(PackSets(sets, 3, place).sets, rows(centroids), classes, Mode::kInfer);

  net.Refine(points.sets, classes, rows(sides), Mode::kInfer, prediction);
  if (prediction.refinements.empty()) {
    StoreBoxes(net.Decode(prediction.box, classes), estimates);
  } else {
    StoreBoxes(prediction.refinements.back().Oriented(), estimates);
    StoreQualities(prediction.refinements.back().quality_logits, estimates);
    margins = Fetch(prediction.margins);
  }
  for (std::size_t k = 0; k < frustums.size(); ++k) {
    for (const float margin : margins_of(k)) {
      estimates[k].foreground.push_back(1 / (1 + std::exp(-margin)));
    }
  }
}

}  // namespace frustum
