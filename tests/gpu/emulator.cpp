#include "gpu/emulator.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <deque>
#include <span>
#include <stdexcept>
#include <vector>

#include "gpu/fiber.hpp"
#include "kernels/gpu_primitives.hpp"

namespace frustum::gpu {
namespace {

constexpr int kNanByte = 0xff;

// What a thread waits for. The first three are for its warp, and the others for its block.
enum class Wait : std::uint8_t { kBallot, kShuffle, kMma, kBarrier, kAnyInBlock, kEnd };

struct Thread {
  int index = 0;
  Fiber* fiber = nullptr;
  Wait wait = Wait::kEnd;
  std::vector<std::pair<void*, const void*>> copies;
  // The operands of what it waits for. Results replace `word` or `sums`.
  std::uint32_t word = 0;
  int lane_bits = 0;
  Words a{};
  std::array<std::uint32_t, 2> b{};
  Floats sums{};
};

struct Machine {
  std::int64_t block = 0;
  std::span<char> shared;
  Thread* thread = nullptr;
  const char* fault = nullptr;
};
thread_local Machine machine;

void Require(bool holds, const char* fault) {
  if (!holds) machine.fault = fault;
}

template <typename Value>
Value* Aligned(Value* address) {
  Require(reinterpret_cast<std::uintptr_t>(address) % sizeof(Words) == 0, "misaligned access");
  return address;
}

Thread& Await(Wait wait, std::uint32_t word = 0) {
  Thread& thread = *machine.thread;
  thread.wait = wait;
  thread.word = word;
  thread.fiber->Yield();
  return thread;
}

// The PTX manual, "Matrix Fragments for mma.m16n8k16 with floating point type".
void MultiplyFragments(std::span<Thread> warp) {
  std::array<float, 16 * 16> a{};
  std::array<float, 16 * 8> b{};
  for (int lane = 0; lane < kLanes; ++lane) {
    const int group = lane >> 2;
    const int pair = lane % 4 * 2;
    for (int i = 0; i < 8; ++i) {
      const int row = i < 2 || (i >= 4 && i < 6) ? group : group + 8;
      const int column = pair + (i & 1) + (i < 4 ? 0 : 8);
      a[16 * row + column] = FromPair(warp[lane].a[i / 2], i % 2);
    }
    for (int i = 0; i < 4; ++i) {
      const int row = pair + (i & 1) + (i < 2 ? 0 : 8);
      b[8 * row + group] = FromPair(warp[lane].b[i / 2], i % 2);
    }
  }
  for (int lane = 0; lane < kLanes; ++lane) {
    for (int i = 0; i < 4; ++i) {
      const float* row = &a[16 * ((lane >> 2) + (i < 2 ? 0 : 8))];
      const float* column = &b[lane % 4 * 2 + (i & 1)];
      float sum = warp[lane].sums[i];
      for (int k = 0; k < 16; ++k) sum += row[k] * column[8 * k];
      warp[lane].sums[i] = sum;
    }
  }
}

void ExchangeWords(std::span<Thread> warp) {
  std::array<std::uint32_t, kLanes> words{};
  std::uint32_t ballot = 0;
  for (int lane = 0; lane < kLanes; ++lane) {
    words[lane] = warp[lane].word;
    ballot |= (words[lane] & 1) << lane;
  }
  for (int lane = 0; lane < kLanes; ++lane) {
    Thread& thread = warp[lane];
    thread.word = thread.wait == Wait::kBallot ? ballot : words[lane ^ thread.lane_bits];
  }
}

Wait CommonWait(std::span<const Thread> threads) {
  if (machine.fault != nullptr) throw std::logic_error(machine.fault);
  for (const Thread& thread : threads) {
    if (thread.wait != threads[0].wait) throw std::logic_error("threads have parted ways");
  }
  return threads[0].wait;
}

void RunToBarrier(std::span<Thread> warp) {
  while (true) {
    for (Thread& thread : warp) {
      machine.thread = &thread;
      thread.fiber->Resume();
    }
    const Wait wait = CommonWait(warp);
    if (wait >= Wait::kBarrier) return;
    (wait == Wait::kMma ? MultiplyFragments : ExchangeWords)(warp);
  }
}

void RunBlock(std::span<Thread> threads) {
  std::ranges::fill(machine.shared, static_cast<char>(kNanByte));
  do {
    for (std::size_t first = 0; first < threads.size(); first += kLanes) {
      RunToBarrier(threads.subspan(first, kLanes));
    }
    const bool any = std::ranges::any_of(threads, [](const Thread& t) { return t.word != 0; });
    for (Thread& thread : threads) thread.word = any ? 1 : 0;
  } while (CommonWait(threads) != Wait::kEnd);
}

}  // namespace

void Emulate(unsigned blocks, int warps, std::size_t shared_bytes,
             const std::function<void(char*)>& kernel) {
  std::vector<char> shared(shared_bytes);
  std::vector<Thread> threads(warps * kLanes);
  std::deque<Fiber> fibers;
  for (Thread& thread : threads) {
    thread.index = static_cast<int>(fibers.size());
    thread.fiber = &fibers.emplace_back([&] {
      kernel(shared.data());
      Require(machine.thread->copies.empty(), "a thread ended with a copy under way");
      Await(Wait::kEnd);
    });
  }
  for (machine = {.shared = shared}; machine.block < blocks; ++machine.block) RunBlock(threads);
}

int ThreadIndex() { return machine.thread->index; }
std::int64_t BlockIndex() { return machine.block; }

Words LoadWords(const void* from) {
  Words words{};
  std::memcpy(words.data(), Aligned(from), sizeof(words));
  return words;
}

Floats LoadFloats(const float* from) { return std::bit_cast<Floats>(LoadWords(from)); }

void StoreWords(void* to, const Words& words) {
  std::memcpy(Aligned(to), words.data(), sizeof(words));
}

void StartCopy(void* to_shared, const void* from_global) {
  const void* first = &machine.shared.front();
  const void* last = &machine.shared.back() - 15;
  const bool is_shared = std::less_equal()(first, to_shared) && std::less_equal()(to_shared, last);
  Require(is_shared, "a copy goes outside shared memory");
  if (!is_shared) return;
  std::memset(to_shared, kNanByte, sizeof(Words));
  machine.thread->copies.emplace_back(to_shared, from_global);
}

void WaitForCopies() {
  for (const auto& [to, from] : machine.thread->copies) StoreWords(to, LoadWords(from));
  machine.thread->copies.clear();
}

void Barrier() { Await(Wait::kBarrier); }
bool AnyInBlock(bool vote) { return Await(Wait::kAnyInBlock, vote ? 1 : 0).word != 0; }
std::uint32_t Ballot(bool vote) { return Await(Wait::kBallot, vote ? 1 : 0).word; }

float ShuffleXor(float value, int lane_bits) {
  machine.thread->lane_bits = lane_bits;
  return std::bit_cast<float>(Await(Wait::kShuffle, std::bit_cast<std::uint32_t>(value)).word);
}

std::uint32_t Detach(std::uint32_t word) {
  machine.thread->lane_bits = 0;
  return Await(Wait::kShuffle, word).word;
}

void Mma(const Words& a, std::uint32_t b0, std::uint32_t b1, Floats& sums) {
  Thread& thread = *machine.thread;
  thread.a = a;
  thread.b = {b0, b1};
  thread.sums = sums;
  sums = Await(Wait::kMma).sums;
}

}  // namespace frustum::gpu
