#pragma once

#include <chrono>

namespace frustum {

class Stopwatch {
 public:
  /// The time since construction.
  double Seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace frustum
