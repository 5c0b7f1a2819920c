#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>

namespace frustum::gpu {

/// A function with a stack of its own, which runs only inside Resume().
class Fiber {
 public:
  /// `body` must not throw. It starts again whenever it has returned.
  explicit Fiber(std::function<void()> body);
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber() = default;

  /// Runs the body until it calls Yield().
  void Resume();
  void Yield();

 private:
  static constexpr std::size_t kStackBytes = 1 << 17;
  using Stack = std::array<char, kStackBytes>;
  using Place = std::array<void*, 5>;  // For __builtin_setjmp().

  static void Main();
  void Start();
  void Switch(Place& from, Place* to);

  std::function<void()> body_;
  std::unique_ptr<Stack> stack_ = std::make_unique_for_overwrite<Stack>();
  bool has_started_ = false;
  Place inside_{};
  Place outside_{};
  const void* outer_stack_ = nullptr;
  std::size_t outer_stack_bytes_ = 0;
};

}  // namespace frustum::gpu
