#include "engine/tracks/track_net.hpp"

#include "core/version.hpp"
#include "engine/layer_reader.hpp"
#include "formats/weights/file_kinds.hpp"
#include "kernels/dense.hpp"

namespace frustum {
namespace {

// The version fixes the layers, and what their inputs and outputs mean.
constexpr int kTrackNetVersion = 1;

}  // namespace

std::map<std::string, std::string> DescribeTrackNet() {
  return {{"kind", kTrackRefinerKind},
          {"format_version", std::to_string(kTrackNetVersion)},
          {"frustum_version", std::string(kVersion)}};
}

void RequireTrackNet(const TensorFile& file, const std::filesystem::path& origin) {
  RefuseOtherKinds(file.metadata, kTrackRefinerKind, origin);
  if (!file.metadata.contains("kind") || file.metadata.at("kind") != kTrackRefinerKind)
    throw InputError(origin, "is no track refiner of frustum's");
  FormatVersionOf(file.metadata, kTrackNetVersion, origin);
}

TrackNet::NamedLayers TrackNet::Read(const std::filesystem::path& path) {
  const TensorFile file = ReadSafetensors(path);
  RequireTrackNet(file, path);
  TensorReader tensors(file.tensors, path);
  const auto dense = [&](const char* name, int inputs, std::span<const int> widths, int outputs) {
    return LayerReader{.tensors = tensors, .prefix = name, .per_point = false}.Chain(inputs, widths,
                                                                                     outputs);
  };
  NamedLayers layers{
      LayerReader{tensors, "points."}.Chain(kViewPointInputs, kViewPointWidths),
      dense("view.", kViewPointWidths.back() + kViewInputs + kTrackInputs, kViewWidths, 0),
      dense("track.", kPooledWidth, kTrackWidths, 0),
      dense("track_output.", kTrackWidths.back(), {}, TrackOutput::kCount),
      dense("place.", kViewWidths.back() + kTrackWidths.back(), kPlaceWidths, ViewOutput::kCount),
      dense("soundness.", kTrackWidths.back() + kPooledWidth, kSoundnessWidths, 1)};
  tensors.RefuseSpare();
  return layers;
}

TrackNet::TrackNet(const std::filesystem::path& path)
    : kernel_(ChooseStripKernel(/*wants_bf16=*/false)),
      layers_(Read(path)),
      points_(kernel_, layers_.points, PointChain::Input::kValues) {}

Eigen::RowVectorXf TrackNet::Dense(const Layers& layers,
                                   std::initializer_list<Eigen::RowVectorXf> parts) const {
  std::vector<float> values;
  std::vector<float> scratch;
  for (const Eigen::RowVectorXf& part : parts)
    values.insert(values.end(), part.begin(), part.end());
  RunDenseLayers(kernel_, layers, values, scratch);
  return Eigen::RowVectorXf::Map(values.data(), std::ssize(values));
}

TrackOutputs TrackNet::Run(const TrackInputs& inputs) const {
  Strips strips;
  PointChain::Scratch scratch;
  TrackRows codes(inputs.views.rows(), kViewWidths.back());
  Eigen::RowVectorXf shape(kViewPointWidths.back());
  Eigen::RowVectorXf pooled = Eigen::RowVectorXf::Zero(kPooledWidth);
  auto shapes = pooled.head(shape.size());
  auto maxima = pooled.segment(shape.size(), codes.cols());
  auto mean = pooled.segment(shape.size() + codes.cols(), codes.cols());
  float weights = 0;
  for (Eigen::Index view = 0; view < codes.rows(); ++view) {
    const TrackRows& points = inputs.points[view];
    strips.Reset(kernel_, points.rows(), kViewPointInputs);
    for (Eigen::Index k = 0; k < points.rows(); ++k) {
      Eigen::RowVectorXf::Map(strips.At(k), kViewPointInputs, Eigen::InnerStride(kernel_.points)) =
          points.row(k);
    }
    strips.Seal(kernel_, points.rows());
    points_.Pool(strips, scratch, shape.data());
    codes.row(view) =
        Dense(layers_.view, {shape, inputs.views.row(view), inputs.track}).cwiseMax(0);
    if (!inputs.is_pooled[view]) continue;
    const float weight = kLeastViewWeight + codes(view, 0) * codes(view, 0);
    shapes = shapes.cwiseMax(shape);
    maxima = maxima.cwiseMax(codes.row(view));
    mean += weight * codes.row(view);
    weights += weight;
  }
  mean /= weights;
  pooled.tail(kTrackInputs) = inputs.track;
  const Eigen::RowVectorXf code = Dense(layers_.track, {pooled}).cwiseMax(0);
  TrackOutputs outputs{Dense(layers_.track_output, {code}),
                       TrackRows(codes.rows(), int{ViewOutput::kCount}),
                       Dense(layers_.soundness, {code, pooled})[0]};
  for (Eigen::Index view = 0; view < codes.rows(); ++view)
    outputs.views.row(view) = Dense(layers_.place, {codes.row(view), code});
  return outputs;
}

}  // namespace frustum
