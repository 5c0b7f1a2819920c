// The emulator switches millions of times, and swapcontext() makes a system call for each. So a
// context only starts a fiber, and the compiler's own jumps do the rest.

#include "gpu/fiber.hpp"

#include <utility>

#include <ucontext.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif

namespace frustum::gpu {
namespace {

thread_local Fiber* starting = nullptr;

// AddressSanitizer must be told of every change of stack.
#ifdef __SANITIZE_ADDRESS__
constexpr auto kLeave = __sanitizer_start_switch_fiber;
constexpr auto kArrive = __sanitizer_finish_switch_fiber;
#else
constexpr auto kLeave = [](void**, const void*, std::size_t) {};
constexpr auto kArrive = [](void*, const void**, std::size_t*) {};
#endif

// Left alone by the sanitizer, which would take the jump for the end of the frames above it.
[[gnu::noinline, gnu::no_sanitize_address]] void Jump(void** place) { __builtin_longjmp(place, 1); }

}  // namespace

Fiber::Fiber(std::function<void()> body) : body_(std::move(body)) {}

void Fiber::Resume() {
  void* frames = nullptr;
  kLeave(&frames, stack_.get(), kStackBytes);
  Switch(outside_, std::exchange(has_started_, true) ? &inside_ : nullptr);
  kArrive(frames, nullptr, nullptr);
}

void Fiber::Yield() {
  void* frames = nullptr;
  kLeave(&frames, outer_stack_, outer_stack_bytes_);
  Switch(inside_, &outside_);
  kArrive(frames, &outer_stack_, &outer_stack_bytes_);
}

[[gnu::noinline, gnu::no_sanitize_address]] void Fiber::Switch(Place& from, Place* to) {
  if (__builtin_setjmp(from.data()) != 0) return;
  if (to == nullptr) Start();
  Jump(to->data());
}

[[gnu::noinline, gnu::no_sanitize_address]] void Fiber::Start() {
  ucontext_t context{};
  getcontext(&context);
  context.uc_stack = {.ss_sp = stack_.get(), .ss_size = kStackBytes};
  makecontext(&context, Main, 0);
  starting = this;
  setcontext(&context);
}

void Fiber::Main() {
  Fiber& fiber = *starting;
  kArrive(nullptr, &fiber.outer_stack_, &fiber.outer_stack_bytes_);
  while (true) fiber.body_();
}

}  // namespace frustum::gpu
