#include "train/runtime/heartbeat.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <new>

#include <sys/mman.h>

namespace frustum {
namespace {

// Cuts what does not fit. It can be read whatever moment its writer died at.
template <std::size_t Capacity>
class FixedText {
 public:
  void Set(std::string_view text) { size_ = text.copy(letters_.data(), Capacity); }
  std::string Get() const { return {letters_.data(), std::min(size_, Capacity)}; }

 private:
  std::size_t size_ = 0;
  std::array<char, Capacity> letters_{};
};

Heartbeat::Shared* attached = nullptr;

}  // namespace

struct Heartbeat::Shared {
  std::atomic<std::uint64_t> beats = 0;
  std::atomic<bool> has_entered = false;
  bool has_claimed_folder = false;
  int step = 0;
  FixedText<64> activity;
  FixedText<1024> cause;
  FixedText<1 << 18> samples;
};

void Heartbeat::Beat() {
  if (attached != nullptr) ++attached->beats;
}

void Heartbeat::Enter(std::string_view activity, int step, std::string_view samples) {
  if (attached == nullptr) return;
  attached->activity.Set(activity);
  attached->step = step;
  attached->samples.Set(samples);
  attached->has_entered = true;
  Beat();
}

void Heartbeat::ClaimFolder() {
  if (attached != nullptr) attached->has_claimed_folder = true;
}

bool Heartbeat::ReportFault(std::string_view cause) {
  if (attached == nullptr) return false;
  cause = cause.substr(0, cause.find('\n'));
  attached->cause.Set(cause.empty() ? "an unknown error" : cause);
  return true;
}

Heartbeat::Heartbeat() {
  void* memory =
      ::mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  shared_ = new (memory) Shared;
}

Heartbeat::~Heartbeat() { ::munmap(shared_, sizeof(Shared)); }

void Heartbeat::Attach() const { attached = shared_; }

std::optional<std::uint64_t> Heartbeat::Beats() const {
  return shared_->has_entered ? std::optional(shared_->beats.load()) : std::nullopt;
}

bool Heartbeat::HasClaimedFolder() const { return shared_->has_claimed_folder; }

Failure Heartbeat::Read() const {
  return {shared_->cause.Get(), shared_->activity.Get(), shared_->step, shared_->samples.Get()};
}

}  // namespace frustum
