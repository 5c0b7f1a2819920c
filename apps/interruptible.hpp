#pragma once

#include <csignal>

#include "core/reporter.hpp"
#include "train/runtime/stop_signals.hpp"

namespace frustum {

/// Runs `job(reporter)`. A stop signal ends the job at its next report of progress, so that its
/// destructors remove its temporary files, and then ends the process as the signal would have.
template <typename Job>
auto RunInterruptibly(Reporter& reporter, const Job& job) {
  struct Stop {
    int signal;
  };
  class Listener : public Reporter {
   public:
    explicit Listener(Reporter& inner) : inner_(inner) {}
    void Note(std::string_view message) override { inner_.Note(message); }
    void Warn(std::string_view message) override { inner_.Warn(message); }
    void Progress(std::string_view task, std::size_t done, std::size_t total,
                  std::string_view detail) override {
      if (const int signal = TakeStopSignal(); signal != 0) throw Stop{signal};
      inner_.Progress(task, done, total, detail);
    }

   private:
    Reporter& inner_;
  };
  Listener listener(reporter);
  CatchStopSignals();
  try {
    return job(listener);
  } catch (const Stop& stop) {
    ReleaseStopSignals();
    std::raise(stop.signal);
    throw;
  }
}

}  // namespace frustum
