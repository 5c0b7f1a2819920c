#include "train/samples/prefetcher.hpp"

#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include "frustum/error.hpp"

namespace frustum {

Prefetcher::Prefetcher(const Options& options, Plan plan)
    : options_(options), plan_(std::move(plan)), slots_(options.slots) {
  // A pipeline blocks the thread that runs it.
  thread_ = std::thread([this] {
    std::exception_ptr error;
    try {
      tbb::task_arena(options_.threads).execute([this] { Run(); });
    } catch (...) {
      error = std::current_exception();
    }
    const std::scoped_lock lock(mutex_);
    pipeline_error_ = error;
    finished_ = true;
    changed_.notify_all();
  });
}

Prefetcher::~Prefetcher() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
    changed_.notify_all();
  }
  thread_.join();
}

// Blocking here cannot starve an earlier step: a thread that takes a step from the first stage
// carries it through the second itself.
bool Prefetcher::WaitForRoom(std::size_t step) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return stopping_ || step < released_ + slots_.size(); });
  return !stopping_;
}

void Prefetcher::Run() {
  struct Job {
    std::size_t slot = 0;
    Fill fill;
  };
  std::size_t step = 0;
  const auto plan = [&](tbb::flow_control& flow) -> Job {
    if (step == options_.steps || !WaitForRoom(step)) {
      flow.stop();
      return {};
    }
    Job job{step % slots_.size(), plan_(step)};
    ++step;
    return job;
  };
  // An error travels with its step, since one that escaped would cancel the steps before it.
  const auto fill = [&](const Job& job) {
    std::exception_ptr error;
    try {
      job.fill(job.slot);
    } catch (...) {
      error = std::current_exception();
    }
    const std::scoped_lock lock(mutex_);
    slots_[job.slot] = {.is_ready = true, .error = error};
    changed_.notify_all();
  };
  tbb::parallel_pipeline(slots_.size(),
                         tbb::make_filter<void, Job>(tbb::filter_mode::serial_in_order, plan) &
                             tbb::make_filter<Job, void>(tbb::filter_mode::parallel, fill));
}

std::size_t Prefetcher::Next() {
  std::unique_lock lock(mutex_);
  released_ = taken_;
  changed_.notify_all();

  const std::size_t index = taken_ % slots_.size();
  Slot& slot = slots_[index];
  changed_.wait(lock, [&] { return slot.is_ready || finished_; });
  if (!slot.is_ready) {
    if (pipeline_error_) std::rethrow_exception(pipeline_error_);
    throw Error("asked for more batches than were planned");
  }
  slot.is_ready = false;
  ++taken_;
  if (slot.error) std::rethrow_exception(slot.error);
  return index;
}

}  // namespace frustum
