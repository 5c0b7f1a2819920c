#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "train/runtime/failure.hpp"

namespace frustum {

/// The causes of a failure that come from outside the process.
inline constexpr std::string_view kKilled = "killed by SIGKILL";
inline constexpr std::string_view kStalled = "no progress";

struct ChildOutcome {
  int exit_status = 0;
  /// Set if it crashed, stalled or reported a fault.
  std::optional<Failure> failure;
  bool was_asked_to_stop = false;
  bool has_claimed_folder = false;
};

/// Runs `work` in a forked process, which dies with this one, and waits for it. This process must
/// have started no thread and touched no GPU. Stop signals are passed on, and a second SIGINT
/// kills. So does a Heartbeat that is silent for `stall_seconds`, unless that is 0.
ChildOutcome RunChild(const std::function<int()>& work, double stall_seconds);

}  // namespace frustum
