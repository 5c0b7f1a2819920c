#include "engine/layers/activation_arena.hpp"

#include <algorithm>
#include <new>

#include <sys/mman.h>

#include "kernels/simd.hpp"

namespace frustum {

FloatPages::FloatPages(std::size_t count) {
  const std::size_t bytes = count * sizeof(float);
  void* data = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) throw std::bad_alloc();
  ::madvise(data, bytes, MADV_HUGEPAGE);  // Only a wish.
  data_ = {static_cast<float*>(data), Unmap{count}};
}

void FloatPages::Unmap::operator()(float* data) const { ::munmap(data, count * sizeof(float)); }

ActivationArena::Loan ActivationArena::Lend(std::size_t count) {
  if (lent_.empty() && block_.Size() < needed_) block_ = FloatPages(needed_);
  count = PadToPanels(static_cast<std::ptrdiff_t>(count));
  std::size_t offset = 0;
  for (const auto& [start, end] : lent_) {
    if (start - offset >= count) break;
    offset = end;
  }
  const bool fits = offset + count <= block_.Size();
  FloatPages own = fits ? FloatPages() : FloatPages(count);
  float* data = fits ? block_.Data() + offset : own.Data();
  lent_[offset] = offset + count;
  needed_ = std::max(needed_, offset + count);
  return {data, GiveBack{this, offset, std::move(own)}};
}

void ActivationArena::GiveBack::operator()(float* /*data*/) {
  arena->lent_.erase(offset);
  own = {};
}

}  // namespace frustum
