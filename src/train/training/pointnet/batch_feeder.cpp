#include "train/training/pointnet/batch_feeder.hpp"

#include <ATen/ops/empty.h>
#include <c10/core/StreamGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>

namespace frustum {
namespace {

FrustumBatch Allocate(const BatchOptions& options, const at::TensorOptions& where) {
  const auto allocate = [&](at::IntArrayRef shape, at::ScalarType type) {
    return at::empty(shape, where.dtype(type));
  };
  const std::int64_t batch = options.part.Size(options.batch_size);
  return {.points = allocate({batch, options.points, kNumChannels}, at::kFloat),
          .labels = allocate({batch, options.points}, at::kLong),
          .classes = allocate({batch}, at::kLong),
          .centers = allocate({batch, 3}, at::kFloat),
          .sizes = allocate({batch, 3}, at::kFloat),
          .heading_bins = allocate({batch}, at::kLong),
          .heading_residuals = allocate({batch}, at::kFloat),
          .sides = allocate({batch, kSidesWidth}, at::kFloat),
          .true_classes = allocate({batch}, at::kLong)};
}

std::vector<FrustumBatch> AllocateSlots(const BatchOptions& options, std::size_t count,
                                        bool pinned) {
  std::vector<FrustumBatch> slots(count);
  for (FrustumBatch& slot : slots)
    slot = Allocate(options, at::TensorOptions().pinned_memory(pinned));
  return slots;
}

// Queues the copies on the current stream.
void Copy(const FrustumBatch& from, const FrustumBatch& to) {
  for (const auto field : kBatchFields) (to.*field).copy_(from.*field, /*non_blocking=*/true);
}

c10::Stream SpareStream(at::Device place) {
  if (place.is_cpu()) return c10::Stream(c10::Stream::DEFAULT, place);
  return c10::impl::VirtualGuardImpl(place.type()).getStreamFromGlobalPool(place);
}

template <typename Value>
std::span<Value> MemoryOf(const at::Tensor& tensor) {
  return {static_cast<Value*>(tensor.data_ptr()), tensor.nbytes() / sizeof(Value)};
}

BatchBuffers BuffersOf(const FrustumBatch& slot) {
  return {.points = MemoryOf<FrustumPoint>(slot.points),
          .labels = MemoryOf<std::int64_t>(slot.labels),
          .classes = MemoryOf<std::int64_t>(slot.classes),
          .centers = MemoryOf<float>(slot.centers),
          .sizes = MemoryOf<float>(slot.sizes),
          .heading_bins = MemoryOf<std::int64_t>(slot.heading_bins),
          .heading_residuals = MemoryOf<float>(slot.heading_residuals),
          .sides = MemoryOf<FrustumSides>(slot.sides),
          .true_classes = MemoryOf<std::int64_t>(slot.true_classes)};
}

}  // namespace

BatchFeeder::BatchFeeder(const ObjectSet& objects, const BatchOptions& options, std::size_t steps,
                         at::Device place, int threads, std::size_t first_step)
    : objects_(objects),
      options_(options),
      place_(place),
      order_(objects.Runs(), options),
      slots_(AllocateSlots(options, threads + 2, place.is_cuda())),
      ids_(slots_.size()),
      copy_stream_(SpareStream(place)),
      copied_(place.type()),
      taken_(place.type()),
      prefetcher_({.steps = steps - std::min(steps, first_step),
                   .slots = slots_.size(),
                   .threads = threads},
                  [this, first_step](std::size_t step) { return Plan(first_step + step); }) {}

Prefetcher::Fill BatchFeeder::Plan(std::size_t step) {
  return [this, step, indices = order_.ObjectsOf(step)](std::size_t slot) {
    FillBatch(objects_, indices, step, options_, BuffersOf(slots_[slot]));
    ids_[slot].clear();
    for (const std::size_t index : std::span(indices).subspan(
             options_.part.First(options_.batch_size), options_.part.Size(options_.batch_size))) {
      ids_[slot].push_back(objects_.Id(index));
    }
  };
}

FrustumBatch BatchFeeder::Next() {
  if (place_.is_cpu()) return slots_[slot_ = prefetcher_.Next()];

  const c10::Stream step_stream = c10::impl::VirtualGuardImpl(place_.type()).getStream(place_);
  if (!current_.points.defined()) {
    arriving_ = Allocate(options_, place_);
    current_ = Allocate(options_, place_);
    taken_.record(step_stream);  // Earlier work may still be using that memory.
  }
  // The previous slot is about to be filled again, so its copy must have ended.
  copied_.synchronize();
  const FrustumBatch& slot = slots_[slot_ = prefetcher_.Next()];
  {
    const c10::StreamGuard on_copy_stream(copy_stream_);
    taken_.block(copy_stream_);
    Copy(slot, arriving_);
    copied_.record(copy_stream_);
  }
  copied_.block(step_stream);
  Copy(arriving_, current_);
  taken_.record(step_stream);
  return current_;
}

}  // namespace frustum
