#pragma once

#include "engine/tracks/track_net.hpp"
#include "train/models/pointnet/layers.hpp"

namespace frustum {

/// The inputs of T tracks with V views in all, each of which is pooled.
struct TrackBatch {
  static TrackBatch Of(std::span<const TrackInputs> tracks, at::Device place);

  at::Tensor tracks;  ///< T x kTrackInputs
  at::Tensor views;   ///< V x kViewInputs
  at::Tensor points;  ///< V x N x kViewPointInputs. A view's points repeat until there are N.
  at::Tensor owners;  ///< V: each view's track.
};

/// As TrackOutputs.
struct TrackTensors {
  /// For each of the batch's tracks.
  std::vector<TrackOutputs> Split(std::span<const TrackInputs> inputs) const;

  at::Tensor tracks;
  at::Tensor views;
  at::Tensor soundness;
};

/// The network of TrackNet in LibTorch, for training.
class TrackModel {
 public:
  TrackModel(const Device& device, std::uint64_t seed);

  const Weights& GetWeights() const { return weights_; }
  void Load(const std::filesystem::path& path);
  void Save(const std::filesystem::path& path) const;
  TrackTensors Forward(const TrackBatch& batch) const;

 private:
  // Dense layers, and then an output layer.
  struct Head {
    Head(LayerFactory factory, int inputs, std::span<const int> widths, int outputs);
    at::Tensor Forward(const at::Tensor& x) const;

    Mlp hidden;
    Layer output;
  };

  Weights weights_;
  Mlp points_;
  Mlp view_;
  Mlp track_;
  Head track_output_;
  Head place_;
  Head soundness_;
};

}  // namespace frustum
