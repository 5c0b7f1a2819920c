#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/ranks.hpp"
#include "train/samples/augment.hpp"
#include "train/samples/object_set.hpp"

namespace frustum {

struct BatchOptions {
  int batch_size = 32;
  int points = 1024;  ///< Drawn from each frustum.
  std::uint64_t seed = 0;
  AugmentOptions augment;
  FrustumView view;
  /// Background points this close to the 3D box, in metres, get kIgnoreLabel.
  double ignore_band = 0;
  Part part;  ///< Of each batch: the samples that this rank draws.
};

/// Views of the memory of one batch of B frustums with N points each. The caller owns it, so that
/// it can be pinned for a GPU.
struct BatchBuffers {
  std::span<FrustumPoint> points;        ///< B x N
  std::span<std::int64_t> labels;        ///< B x N: 1 on the object, 0 off it, or kIgnoreLabel.
  std::span<std::int64_t> classes;       ///< B: as the model is told them.
  std::span<float> centers;              ///< B x 3
  std::span<float> sizes;                ///< B x 3: length, width, height.
  std::span<std::int64_t> heading_bins;  ///< B
  std::span<float> heading_residuals;    ///< B
  std::span<FrustumSides> sides;         ///< B, or empty.
  std::span<std::int64_t> true_classes;  ///< B, or empty.
};

/// Which objects each step trains on: all of them, shuffled afresh for each epoch. A batch runs on
/// into the next epoch, so none is ever short and no object is dropped.
///
/// Several sources each go through their own epochs, and take turns evenly by their weights.
class SampleOrder {
 public:
  SampleOrder(std::size_t object_count, const BatchOptions& options)
      : SampleOrder(std::vector<WeightedRun>{{object_count}}, options) {}
  SampleOrder(std::span<const WeightedRun> runs, const BatchOptions& options);

  /// Depends on the seed and `step` alone, and is fastest when steps come in order.
  std::vector<std::size_t> ObjectsOf(std::size_t step);

 private:
  struct Source {
    std::size_t first = 0;
    double share = 1;  ///< Of the samples that no earlier source takes.
    std::vector<std::size_t> order;
    std::size_t epoch = SIZE_MAX;
  };

  std::size_t ObjectOf(std::size_t sample);
  std::size_t Take(Source& source, std::size_t turn) const;

  std::uint64_t seed_;
  std::size_t batch_size_;
  std::vector<Source> sources_;
};

/// Draws the options' part of the batch of `step`, whose objects are at `indices`. A sample does
/// not depend on the part that it is in. One that could harm a device is an InputError that names
/// its object.
void FillBatch(const ObjectSet& objects, std::span<const std::size_t> indices, std::size_t step,
               const BatchOptions& options, const BatchBuffers& buffers);

}  // namespace frustum
