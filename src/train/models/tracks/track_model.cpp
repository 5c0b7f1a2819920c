#include "train/models/tracks/track_model.hpp"

#include <algorithm>

#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>

namespace frustum {
namespace {

LayerFactory DenseFactory(Weights& weights, const char* prefix) {
  return {.weights = weights, .prefix = prefix, .per_point = false};
}

Mlp MakeMlp(LayerFactory factory, int inputs, std::span<const int> widths) {
  return {factory, inputs, widths};
}

}  // namespace

TrackBatch TrackBatch::Of(std::span<const TrackInputs> tracks, at::Device place) {
  std::int64_t views = 0;
  std::int64_t most_points = 0;
  for (const TrackInputs& track : tracks) {
    views += track.views.rows();
    for (const TrackRows& points : track.points) most_points = std::max(most_points, points.rows());
  }
  const TrackBatch batch{
      at::empty({std::ssize(tracks), kTrackInputs}), at::empty({views, kViewInputs}),
      at::empty({views, most_points, kViewPointInputs}), at::empty({views}, at::kLong)};
  auto* track_values = batch.tracks.data_ptr<float>();
  auto* view_values = batch.views.data_ptr<float>();
  auto* point_values = batch.points.data_ptr<float>();
  auto* owners = batch.owners.data_ptr<std::int64_t>();
  for (std::int64_t k = 0; k < std::ssize(tracks); ++k) {
    const TrackInputs& track = tracks[k];
    track_values = std::copy_n(track.track.data(), track.track.size(), track_values);
    view_values = std::copy_n(track.views.data(), track.views.size(), view_values);
    owners = std::fill_n(owners, track.views.rows(), k);
    for (const TrackRows& points : track.points) {
      for (std::int64_t left = most_points * kViewPointInputs; left > 0; left -= points.size())
        point_values = std::copy_n(points.data(), std::min(left, points.size()), point_values);
    }
  }
  return {batch.tracks.to(place), batch.views.to(place), batch.points.to(place),
          batch.owners.to(place)};
}

std::vector<TrackOutputs> TrackTensors::Split(std::span<const TrackInputs> inputs) const {
  const auto rows_of = [](const at::Tensor& tensor) -> TrackRows {
    const at::Tensor values = tensor.detach().cpu().contiguous();
    return TrackRows::Map(values.const_data_ptr<float>(), values.size(0), values.size(1));
  };
  const TrackRows of_tracks = rows_of(tracks);
  const TrackRows of_views = rows_of(views);
  const TrackRows logits = rows_of(soundness.unsqueeze(1));
  std::vector<TrackOutputs> outputs;
  for (Eigen::Index k = 0, first = 0; k < of_tracks.rows(); first += inputs[k++].views.rows())
    outputs.push_back(
        {of_tracks.row(k), of_views.middleRows(first, inputs[k].views.rows()), logits(k)});
  return outputs;
}

TrackModel::Head::Head(LayerFactory factory, int inputs, std::span<const int> widths, int outputs)
    : hidden(factory, inputs, widths),
      output(factory, widths.empty() ? inputs : widths.back(), outputs, Layer::Role::kOutput) {}

at::Tensor TrackModel::Head::Forward(const at::Tensor& x) const {
  return output.Forward(hidden.Forward(x, Mode::kTrain), Mode::kTrain);
}

TrackModel::TrackModel(const Device& device, std::uint64_t seed)
    : weights_(device, seed),
      points_(MakeMlp({weights_, "points."}, kViewPointInputs, kViewPointWidths)),
      view_(MakeMlp(DenseFactory(weights_, "view."),
                    kViewPointWidths.back() + kViewInputs + kTrackInputs, kViewWidths)),
      track_(MakeMlp(DenseFactory(weights_, "track."), kPooledWidth, kTrackWidths)),
      track_output_(DenseFactory(weights_, "track_output."), kTrackWidths.back(), {},
                    TrackOutput::kCount),
      place_(DenseFactory(weights_, "place."), kViewWidths.back() + kTrackWidths.back(),
             kPlaceWidths, ViewOutput::kCount),
      soundness_(DenseFactory(weights_, "soundness."), kTrackWidths.back() + kPooledWidth,
                 kSoundnessWidths, 1) {}

void TrackModel::Load(const std::filesystem::path& path) {
  const TensorFile file = ReadSafetensors(path);
  RequireTrackNet(file, path);
  weights_.Import(file.tensors, weights_.Names(), path);
}

void TrackModel::Save(const std::filesystem::path& path) const {
  WriteSafetensors(path, {weights_.Export(), DescribeTrackNet()});
}

TrackTensors TrackModel::Forward(const TrackBatch& batch) const {
  const at::Tensor& owners = batch.owners;
  const auto by_track = [&](const at::Tensor& x) {
    return x.new_zeros({batch.tracks.size(0), x.size(1)});
  };
  const auto sum = [&](const at::Tensor& x) { return by_track(x).index_add(0, owners, x); };
  const auto maxima = [&](const at::Tensor& x) {
    return by_track(x).scatter_reduce(0, owners.unsqueeze(1).expand_as(x), x, "amax");
  };
  const at::Tensor shapes = points_.ForwardAndPool(batch.points, Mode::kTrain);
  const at::Tensor codes = view_.Forward(
      at::cat({shapes, batch.views, batch.tracks.index_select(0, owners)}, 1), Mode::kTrain);
  const at::Tensor weights = codes.narrow(1, 0, 1).square() + kLeastViewWeight;
  const at::Tensor pooled = at::cat(
      {maxima(shapes), maxima(codes), sum(weights * codes) / sum(weights), batch.tracks}, 1);
  const at::Tensor code = track_.Forward(pooled, Mode::kTrain);
  return {track_output_.Forward(code),
          place_.Forward(at::cat({codes, code.index_select(0, owners)}, 1)),
          soundness_.Forward(at::cat({code, pooled}, 1)).squeeze(1)};
}

}  // namespace frustum
