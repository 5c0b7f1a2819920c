#pragma once

#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace frustum {

/// Fills batches ahead of training, on a TBB pipeline of its own, into a ring of slots whose memory
/// the caller owns. It knows nothing of what a batch is.
class Prefetcher {
 public:
  /// Fills the slot of the given number. Runs in parallel with the fills of other steps.
  using Fill = std::function<void(std::size_t slot)>;
  /// Decides what a step holds. Called for one step after another.
  using Plan = std::function<Fill(std::size_t step)>;

  struct Options {
    std::size_t steps = 0;
    std::size_t slots = 3;
    int threads = 1;
  };

  Prefetcher(const Options& options, Plan plan);
  Prefetcher(const Prefetcher&) = delete;
  Prefetcher& operator=(const Prefetcher&) = delete;
  /// Stops early if need be, and waits until no slot is being written.
  ~Prefetcher();

  /// Gives back the slot of the previous step, and waits for the next step's. If filling that step
  /// threw, this throws the same.
  std::size_t Next();

 private:
  struct Slot {
    bool is_ready = false;
    std::exception_ptr error;
  };

  void Run();
  bool WaitForRoom(std::size_t step);

  Options options_;
  Plan plan_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Slot> slots_;
  std::size_t taken_ = 0;     ///< Steps handed out.
  std::size_t released_ = 0;  ///< Steps whose slots may be filled again.
  bool stopping_ = false;
  bool finished_ = false;
  std::exception_ptr pipeline_error_;
  std::thread thread_;
};

}  // namespace frustum
