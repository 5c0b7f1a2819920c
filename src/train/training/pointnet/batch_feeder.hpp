#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <c10/core/Event.h>

#include "train/models/pointnet/frustum_loss.hpp"
#include "train/samples/batch.hpp"
#include "train/samples/prefetcher.hpp"

namespace frustum {

/// Brings batches to the device. They are drawn ahead of time, into pinned memory for a GPU, and
/// copied while the step before them runs.
class BatchFeeder {
 public:
  /// `objects` must outlive it. The batches are those from `first_step` up to `steps`.
  BatchFeeder(const ObjectSet& objects, const BatchOptions& options, std::size_t steps,
              at::Device place, int threads, std::size_t first_step = 0);

  /// Valid until the next call. On a GPU every batch arrives in the same tensors.
  FrustumBatch Next();
  /// The ids of that batch's objects.
  const std::vector<std::string>& Ids() const { return ids_[slot_]; }

 private:
  Prefetcher::Fill Plan(std::size_t step);

  const ObjectSet& objects_;
  BatchOptions options_;
  at::Device place_;
  SampleOrder order_;
  std::vector<FrustumBatch> slots_;
  std::vector<std::vector<std::string>> ids_;  // For each slot.
  std::size_t slot_ = 0;
  // Only for a GPU. A slot is copied to `arriving_` on a stream of its own, and from there to
  // `current_` between two steps.
  FrustumBatch arriving_;
  FrustumBatch current_;
  c10::Stream copy_stream_;
  c10::Event copied_;
  c10::Event taken_;
  Prefetcher prefetcher_;  // Last, since its threads use the rest.
};

}  // namespace frustum
