#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "train/runtime/failure.hpp"

namespace frustum {

/// How a process tells its supervisor what it is doing, through memory that outlives it. The static
/// functions are the process's side, and do nothing where there is no supervisor.
class Heartbeat {
 public:
  /// Says that work is going on. A supervisor ends a process that has stopped beating.
  static void Beat();
  /// Beats, and says what comes next.
  static void Enter(std::string_view activity, int step, std::string_view samples = {});
  /// Says that the run's folder is this job's, so that a restart may continue what is in it.
  static void ClaimFolder();
  /// Hands over an error that a fresh process may not meet. False if nobody listens.
  static bool ReportFault(std::string_view cause);

  /// The supervisor's side. It is shared with the processes that are forked after this.
  Heartbeat();
  Heartbeat(const Heartbeat&) = delete;
  Heartbeat& operator=(const Heartbeat&) = delete;
  ~Heartbeat();

  /// In the forked process: directs the static functions here.
  void Attach() const;
  /// Unset until the first Enter().
  std::optional<std::uint64_t> Beats() const;
  // These two are for after the process has ended.
  bool HasClaimedFolder() const;
  /// Its last words. The cause is empty unless it reported one.
  Failure Read() const;

  struct Shared;

 private:
  Shared* shared_;
};

}  // namespace frustum
