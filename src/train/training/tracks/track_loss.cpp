#include "train/training/tracks/track_loss.hpp"

#include <algorithm>

#include <ATen/ops/binary_cross_entropy_with_logits.h>

#include "core/angles.hpp"
#include "train/models/pillars/pillar_model.hpp"

namespace frustum {
namespace {

struct TrackTarget {
  enum : std::uint8_t { kSize, kIsObject = 3, kClass, kFlip, kIsSound, kCount };
};
struct ViewTarget {
  enum : std::uint8_t { kCenter, kSize = 3, kTurn = 6, kWeight, kCount };
};

// A row for each view. The truth is turned by right angles until it lies along the track's box.
// Returns the share of the views in which the track faces backwards.
float AddViewTargets(const LabelledTrack& track, Eigen::Ref<TrackRows> rows) {
  float backwards = 0;
  for (Eigen::Index k = 0; k < rows.rows(); ++k) {
    const auto& [center, size, yaw] = track.truths[k];
    const bool counts = track.IsObject() && !size.isZero(0);
    // A person is about as long as wide, so the nearest box may lie across the true one.
    const bool is_square = size.x() < 1.5F * size.y();
    Eigen::Vector3f along = counts ? size : Eigen::Vector3f::Ones();
    if (is_square && std::cos(2 * yaw) < 0) std::swap(along.x(), along.y());
    rows.row(k) << center.transpose(), along.transpose(),
        std::remainder(yaw, static_cast<float>(is_square ? kPi / 2 : kPi)), counts ? 1 : 0;
    if (counts && std::cos(yaw) < 0) ++backwards;
  }
  const float counted = std::max(rows.col(ViewTarget::kWeight).sum(), 1.0F);
  rows.col(ViewTarget::kWeight) /= counted;
  return backwards / counted;
}

}  // namespace

std::vector<LossTerm> TrackLoss(std::span<const LabelledTrack> tracks,
                                std::span<const tracking::Refinement> refinements,
                                const TrackTensors& outputs, const at::Tensor& owners) {
  using tracking::kRefinerUnit;
  TrackRows track_rows(tracks.size(), int{TrackTarget::kCount});
  TrackRows view_rows(owners.size(0), int{ViewTarget::kCount});
  for (Eigen::Index k = 0, first = 0; k < track_rows.rows();
       first += std::ssize(tracks[k++].truths)) {
    const LabelledTrack& track = tracks[k];
    const float flip = AddViewTargets(track, view_rows.middleRows(first, std::ssize(track.truths)));
    track_rows.row(k) << track.sample.size.transpose(), track.IsObject() ? 1 : 0,
        static_cast<float>(std::max(track.true_class, 0)), flip,
        ScoreTrack(track, refinements[k]).is_sound ? 1 : 0;
  }
  const at::Tensor of_tracks = ToTensor(track_rows, owners.device());
  const at::Tensor of_views = ToTensor(view_rows, owners.device());
  const at::Tensor is_object = of_tracks.select(1, TrackTarget::kIsObject);
  const at::Tensor weights = of_views.select(1, ViewTarget::kWeight) / std::ssize(tracks);
  const auto entropy = [&](const at::Tensor& logits, int target, const at::Tensor& counts) {
    return at::binary_cross_entropy_with_logits(logits, of_tracks.select(1, target), counts);
  };

  const at::Tensor given = of_tracks.narrow(1, TrackTarget::kSize, 3);
  const at::Tensor sizes =
      (given * (outputs.tracks.narrow(1, TrackOutput::kSize, 3) * kRefinerUnit).clamp(-1, 1).exp())
          .index_select(0, owners);
  const at::Tensor units = (given.sqrt() * kRefinerUnit).index_select(0, owners);
  const at::Tensor off = outputs.views.narrow(1, ViewOutput::kShift, 3) * units -
                         of_views.narrow(1, ViewTarget::kCenter, 3);
  const at::Tensor true_sizes = of_views.narrow(1, ViewTarget::kSize, 3);
  const at::Tensor grown = (sizes - true_sizes) / 2;
  // The faces' errors as shares of the size, and the area that a turn sweeps: about what IoU loses.
  const at::Tensor stretch = true_sizes.select(1, 0) / true_sizes.select(1, 1);
  const at::Tensor error = (((off + grown).abs() + (off - grown).abs()) / true_sizes).sum(1) +
                           (outputs.views.select(1, ViewOutput::kTurn) * kRefinerUnit -
                            of_views.select(1, ViewTarget::kTurn))
                                   .abs() *
                               (stretch + stretch.reciprocal()) / 4;
  // Laplace's likelihood.
  const at::Tensor log_error = outputs.views.select(1, ViewOutput::kLogError);
  const at::Tensor miss =
      (off.detach().narrow(1, 0, 2).norm(2, 1) / units.select(1, 0)).clamp_max(10);
  const at::Tensor classes =
      outputs.tracks.narrow(1, TrackOutput::kClass, kTrackClasses)
          .log_softmax(1)
          .gather(1, of_tracks.narrow(1, TrackTarget::kClass, 1).to(at::kLong));
  return {{"box", 10 * (weights * (2 * error).log1p()).sum() / 2},
          {"error", (weights * (miss * (-log_error).exp() + log_error)).sum() / 5},
          {"flip",
           entropy(outputs.tracks.select(1, TrackOutput::kFlip), TrackTarget::kFlip, is_object)},
          {"class", -(classes.squeeze(1) * is_object).mean() / 2},
          {"presence",
           entropy(outputs.tracks.select(1, TrackOutput::kPresence), TrackTarget::kIsObject, {})},
          {"soundness", entropy(outputs.soundness, TrackTarget::kIsSound, is_object) / 2}};
}

}  // namespace frustum
