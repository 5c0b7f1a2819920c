#include "train/samples/prefetcher.hpp"

#include <atomic>

#include <tbb/global_control.h>

#include "core/ordered_map.hpp"
#include "support.hpp"

namespace frustum {
namespace {

class Threads : public testing::TestWithParam<int> {
  tbb::global_control limit_{tbb::global_control::max_allowed_parallelism,
                             static_cast<std::size_t>(GetParam())};
};

TEST_P(Threads, PrefetcherDeliversInOrderAndNeverRefillsAHeldSlot) {
  std::vector<std::atomic<std::size_t>> slots(3);
  std::atomic<std::size_t> planned = 0;
  Prefetcher prefetcher({.steps = 2000, .slots = 3, .threads = GetParam()}, [&](std::size_t step) {
    ++planned;
    return [&slots, step](std::size_t slot) { slots[slot] = step; };
  });
  for (std::size_t step = 0; step < 2000; ++step) {
    const std::size_t slot = prefetcher.Next();
    std::this_thread::yield();
    ASSERT_EQ(slots[slot], step);
    ASSERT_LE(planned, step + 3);
  }
  EXPECT_THAT([&] { prefetcher.Next(); }, Fails<Error>("more batches than were planned"));
}

TEST_P(Threads, PrefetcherStopsEarly) {
  std::atomic<std::size_t> filled = 0;
  for (std::size_t taken = 0; taken < 5; ++taken) {
    filled = 0;
    {
      Prefetcher prefetcher({.steps = SIZE_MAX, .slots = 3, .threads = GetParam()},
                            [&](std::size_t) { return [&](std::size_t) { ++filled; }; });
      for (std::size_t i = 0; i < taken; ++i) prefetcher.Next();
    }
    EXPECT_LE(filled, taken + 3);
  }
}

TEST_P(Threads, PrefetcherThrowsAtTheStepThatFailed) {
  Prefetcher prefetcher({.steps = 9, .slots = 4, .threads = GetParam()}, [](std::size_t step) {
    return [step](std::size_t) {
      if (step == 2) throw Error("bad sample");
    };
  });
  EXPECT_EQ(prefetcher.Next(), 0);
  EXPECT_EQ(prefetcher.Next(), 1);
  EXPECT_THAT([&] { prefetcher.Next(); }, Fails<Error>("bad sample"));
}

TEST_P(Threads, OrderedMapKeepsOrderWithinItsTokens) {
  tbb::task_arena(GetParam()).execute([] {
    std::atomic<std::size_t> started = 0;
    std::size_t collected = 0;
    OrderedMap(
        1000,
        [&](std::size_t i) {
          ++started;
          return i;
        },
        [&](std::size_t i) {
          EXPECT_LE(started, collected + PipelineTokens());
          EXPECT_EQ(i, collected++);
        });
    EXPECT_EQ(collected, 1000);
  });
}

INSTANTIATE_TEST_SUITE_P(OneAndMany, Threads, testing::Values(1, 2, 5));

}  // namespace
}  // namespace frustum
