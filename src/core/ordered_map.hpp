#pragma once

#include <cstddef>
#include <functional>
#include <type_traits>

#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include "core/reporter.hpp"

namespace frustum {

/// How many items a pipeline may hold at once: enough that one slow item idles no thread.
inline std::size_t PipelineTokens() {
  return 4 * static_cast<std::size_t>(tbb::this_task_arena::max_concurrency());
}

/// The first stage of a TBB pipeline: yields 0 ... count - 1, counting in `next`.
inline auto CountingFilter(std::size_t& next, std::size_t count) {
  return tbb::make_filter<void, std::size_t>(tbb::filter_mode::serial_in_order,
                                             [&next, count](tbb::flow_control& flow) {
                                               if (next == count) flow.stop();
                                               return next < count ? next++ : count;
                                             });
}

/// Calls `work(i)` for each i below `count` in parallel, and `collect(result)` one at a time in
/// order. Memory is bounded by the tokens, and the outcome does not depend on the thread count.
/// The first exception cancels the rest and is thrown here.
template <typename Work, typename Collect>
void OrderedMap(std::size_t count, const Work& work, const Collect& collect) {
  using Result = std::invoke_result_t<Work, std::size_t>;
  std::size_t next = 0;
  tbb::parallel_pipeline(
      PipelineTokens(),
      CountingFilter(next, count) &
          tbb::make_filter<std::size_t, Result>(tbb::filter_mode::parallel, std::cref(work)) &
          tbb::make_filter<Result, void>(tbb::filter_mode::serial_in_order, std::cref(collect)));
}

/// OrderedMap(), with its progress reported as `task`.
template <typename Work, typename Collect>
void OrderedMap(std::string_view task, Reporter& reporter, std::size_t count, const Work& work,
                const Collect& collect) {
  std::size_t done = 0;
  reporter.Progress(task, done, count, "");
  OrderedMap(count, work, [&](auto&& result) {
    collect(std::forward<decltype(result)>(result));
    reporter.Progress(task, ++done, count, "");
  });
}

}  // namespace frustum
