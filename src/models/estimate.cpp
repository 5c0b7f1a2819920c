#include "models/estimate.hpp"

#include <algorithm>
#include <cmath>

#include <ATen/ops/tensor.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/InferenceMode.h>

#include "frustum/error.hpp"
#include "geometry/heading_code.hpp"
#include "models/ragged.hpp"

namespace frustum {
namespace {

// A side is never less than this share of its template's, whatever the network says.
constexpr double kMinSizeShare = 0.05;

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

void DecodeBoxes(const BoxPrediction& prediction, const ModelSpec& spec,
                 std::span<const Frustum> frustums, std::span<FrustumEstimate> estimates) {
  const at::Tensor centers = Fetch(prediction.center);
  const at::Tensor heading_logits = Fetch(prediction.heading_logits);
  const at::Tensor heading_residuals = Fetch(prediction.heading_residuals);
  const at::Tensor size_residuals = Fetch(prediction.size_residuals);
  for (std::int64_t k = 0; k < std::ssize(estimates); ++k) {
    const auto row = [k](const at::Tensor& rows) {
      const std::int64_t width = rows.numel() / rows.size(0);
      return Eigen::VectorXf::Map(rows.const_data_ptr<float>() + k * width, width);
    };
    int bin = 0;
    row(heading_logits).maxCoeff(&bin);
    // The template is the class, which is given, so the size logits could only get it wrong.
    const Eigen::Index size_index = frustums[k].class_index;
    const Eigen::Array3d shares =
        row(size_residuals).segment<3>(3 * size_index).cast<double>().array() + 1;
    const Eigen::Array3d size =
        shares.max(kMinSizeShare) * Eigen::Array3d::Map(spec.size_templates[size_index].data());
    estimates[k].box = {
        .bottom_center = row(centers).cast<double>() + Eigen::Vector3d(0, size[2] / 2, 0),
        .length = size[0],
        .width = size[1],
        .height = size[2],
        .heading = DecodeHeading({bin, row(heading_residuals)[bin]})};
  }
}

}  // namespace

void EstimateBatch(const FrustumNet& net, std::span<const Frustum> frustums,
                   std::span<FrustumEstimate> estimates) {
  // Both are per thread, and this runs on any of TBB's.
  const at::Device place = net.GetWeights().Place();
  const c10::DeviceGuard on_device(place);
  const c10::InferenceMode without_gradients;
  const auto triples = [&](const std::vector<float>& values) {
    return at::tensor(values).view({-1, 3}).to(place);
  };

  std::vector<std::span<const float>> sets;
  std::vector<std::int64_t> class_indices;
  std::vector<float> medians;
  for (const Frustum& frustum : frustums) {
    sets.emplace_back(frustum.points[0].data(), frustum.points.size() * kNumChannels);
    class_indices.push_back(frustum.class_index);
    for (const Channel axis : {kX, kY, kZ}) medians.push_back(Median(frustum, axis));
  }
  const at::Tensor classes = at::tensor(class_indices).to(place);
  const RaggedBatch points = PackSets(sets, kNumChannels, place);
  const at::Tensor logits = net.Segment(points.sets, triples(medians), classes, Mode::kInfer);
  const at::Tensor all_margins = Fetch(logits.select(2, 1) - logits.select(2, 0));

  std::vector<std::vector<float>> masked(frustums.size());
  std::vector<float> centroids;
  for (std::size_t k = 0; k < frustums.size(); ++k) {
    const std::span margins(all_margins.const_data_ptr<float>() + points.offsets[k],
                            frustums[k].points.size());
    for (const float margin : margins) {
      estimates[k].foreground.push_back(1 / (1 + std::exp(-margin)));
    }
    sets[k] = masked[k] = MaskPositions(frustums[k], margins, centroids);
  }
  DecodeBoxes(
      net.FitBoxes(PackSets(sets, 3, place).sets, triples(centroids), classes, Mode::kInfer),
      net.Spec(), frustums, estimates);
}

}  // namespace frustum
