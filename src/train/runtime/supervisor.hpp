#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "core/reporter.hpp"

namespace frustum {

struct SupervisorOptions {
  int restarts = 10;
  double stall_seconds = 600;  ///< 0 waits for ever.
  std::filesystem::path log;   ///< Gets a JSON line for each failure.

  void Check() const;
};

/// What a supervised process is started for.
struct Attempt {
  /// A request to try the batch of a step that fails, and to change nothing.
  struct Probe {
    int step = 0;
    /// With LibTorch's plain operations on the CPU, sample by sample; or else as the run does.
    bool is_plain = false;
  };

  int restarts = 0;      ///< How many came before it.
  bool resumes = false;  ///< Whether an earlier attempt began the run.
  std::optional<Probe> probe;
  bool graphs = true;  ///< False once an earlier attempt has ended with a CaptureError.
};

/// Runs `work` in a process of its own, and in a fresh one after each crash, stall or reported
/// fault. Returns its exit status. Throws when the restarts are used up, or with a diagnosis when
/// the same failure comes twice in a row. RunChild() says when it may be called.
int Supervise(const SupervisorOptions& options, const std::function<int(const Attempt&)>& work,
              Reporter& reporter);

}  // namespace frustum
