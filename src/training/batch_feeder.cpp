#include "training/batch_feeder.hpp"

#include <ATen/ops/empty.h>
#include <c10/core/impl/VirtualGuardImpl.h>

namespace frustum {
namespace {

std::vector<FrustumBatch> AllocateSlots(const BatchOptions& options, std::size_t count,
                                        bool pinned) {
  const auto allocate = [&](at::IntArrayRef shape, at::ScalarType type) {
    return at::empty(shape, at::TensorOptions().dtype(type).pinned_memory(pinned));
  };
  const std::int64_t batch = options.batch_size;
  std::vector<FrustumBatch> slots(count);
  for (FrustumBatch& slot : slots) {
    slot = {.points = allocate({batch, options.points, kNumChannels}, at::kFloat),
            .labels = allocate({batch, options.points}, at::kLong),
            .classes = allocate({batch}, at::kLong),
            .centers = allocate({batch, 3}, at::kFloat),
            .sizes = allocate({batch, 3}, at::kFloat),
            .heading_bins = allocate({batch}, at::kLong),
            .heading_residuals = allocate({batch}, at::kFloat),
            .sides = allocate({batch, kSidesWidth}, at::kFloat)};
  }
  return slots;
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
          .sides = MemoryOf<FrustumSides>(slot.sides)};
}

}  // namespace

BatchFeeder::BatchFeeder(const ObjectSet& objects, const BatchOptions& options, std::size_t steps,
                         at::Device place, int threads)
    : objects_(objects),
      options_(options),
      place_(place),
      order_(objects.Runs(), options),
      slots_(AllocateSlots(options, threads + 2, place.is_cuda())),
      copied_(place.type()),
      prefetcher_({.steps = steps, .slots = slots_.size(), .threads = threads},
                  [this](std::size_t step) { return Plan(step); }) {}

Prefetcher::Fill BatchFeeder::Plan(std::size_t step) {
  return [this, step, indices = order_.ObjectsOf(step)](std::size_t slot) {
    FillBatch(objects_, indices, step, options_, BuffersOf(slots_[slot]));
  };
}

FrustumBatch BatchFeeder::Next() {
  if (place_.is_cpu()) return slots_[prefetcher_.Next()];

  // The previous slot is about to be filled again, so its copy must have ended.
  copied_.synchronize();
  const FrustumBatch& slot = slots_[prefetcher_.Next()];
  const auto copy = [&](const at::Tensor& tensor) {
    return tensor.to(place_, tensor.scalar_type(), /*non_blocking=*/true);
  };
  FrustumBatch batch{
      copy(slot.points), copy(slot.labels),       copy(slot.classes),           copy(slot.centers),
      copy(slot.sizes),  copy(slot.heading_bins), copy(slot.heading_residuals), copy(slot.sides)};
  copied_.record(c10::impl::VirtualGuardImpl(place_.type()).getStream(place_));
  return batch;
}

}  // namespace frustum
