#pragma once

#include <cstddef>
#include <map>
#include <memory>

// The memory of the engine's image networks.

namespace frustum {

/// Floats that start at zero. They come straight from the system, in huge pages where it has them,
/// and go back to it when they are freed.
class FloatPages {
 public:
  FloatPages() = default;
  explicit FloatPages(std::size_t count);

  float* Data() const { return data_.get(); }
  std::size_t Size() const { return data_ ? data_.get_deleter().count : 0; }

 private:
  struct Unmap {
    std::size_t count;
    void operator()(float* data) const;
  };

  std::unique_ptr<float, Unmap> data_;
};

/// Lends the activations of one image their memory, each from the first gap in one block that it
/// fits. What does not fit gets pages of its own, and the block is larger for the next image. So it
/// holds no more than the largest image has needed at once, whatever sizes the others have.
class ActivationArena {
 public:
  struct GiveBack {
    ActivationArena* arena;
    std::size_t offset;
    FloatPages own;
    void operator()(float* data);
  };
  /// Floats of any values, which start at a cache line. It must not outlive its arena.
  using Loan = std::unique_ptr<float, GiveBack>;

  Loan Lend(std::size_t count);

 private:
  FloatPages block_;
  // At first twice what DETR needs at its usual size. Pages that are never used cost nothing.
  std::size_t needed_ = std::size_t{64} << 20;
  std::map<std::size_t, std::size_t> lent_;  // From each loan's offset to its end.
};

/// A few floats of the calling thread's own, which are valid until it asks for that `Use` again.
template <typename Use>
float* ThreadScratch(std::size_t count) {
  thread_local FloatPages pages;
  if (pages.Size() < count) pages = FloatPages(count);
  return pages.Data();
}

}  // namespace frustum
