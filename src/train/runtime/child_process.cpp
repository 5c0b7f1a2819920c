#include "train/runtime/child_process.hpp"

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/stopwatch.hpp"
#include "frustum/error.hpp"
#include "train/runtime/heartbeat.hpp"
#include "train/runtime/stop_signals.hpp"

namespace frustum {
namespace {

constexpr std::chrono::duration<double> kTick(0.02);

// NOLINTNEXTLINE(bugprone-exception-escape): an exception must not unwind into the parent's code.
[[noreturn]] void BeChild(const std::function<int()>& work, const Heartbeat& heartbeat,
                          pid_t parent) noexcept {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) std::_Exit(1);
  ReleaseStopSignals();
  heartbeat.Attach();
  const int status = work();
  std::fflush(nullptr);
  std::_Exit(status);
}

struct Ending {
  int wait_status = 0;
  int stop_signal = 0;
  bool has_stalled = false;
};

Ending Watch(pid_t child, const Heartbeat& heartbeat, double stall_seconds) {
  Ending ending;
  Stopwatch since_stop;
  std::optional<std::uint64_t> beats;
  // Counted in ticks, so that the time for which a job is suspended is no stall.
  double silence = 0;
  while (::waitpid(child, &ending.wait_status, WNOHANG) == 0) {
    std::this_thread::sleep_for(kTick);
    if (const int signal = TakeStopSignal(); signal != 0) {
      // Some tools send one request twice.
      const bool insists = signal == SIGINT && ending.stop_signal != 0 && since_stop.Seconds() > 1;
      ::kill(child, insists ? SIGKILL : signal);
      if (std::exchange(ending.stop_signal, signal) == 0) since_stop = {};
    }
    const std::optional<std::uint64_t> latest = heartbeat.Beats();
    silence = latest && latest == std::exchange(beats, latest) ? silence + kTick.count() : 0;
    if (stall_seconds > 0 && silence > stall_seconds) {
      ending.has_stalled = true;
      ::kill(child, SIGKILL);
    }
  }
  return ending;
}

std::string DescribeSignal(int signal) {
  if (signal == SIGKILL) return std::string(kKilled);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): a supervisor has one thread.
  return fmt::format("a crash ({})", ::strsignal(signal));
}

}  // namespace

ChildOutcome RunChild(const std::function<int()>& work, double stall_seconds) {
  const Heartbeat heartbeat;
  std::signal(SIGCHLD, SIG_DFL);  // If it was left ignored, the child's status would be lost.
  CatchStopSignals();
  std::fflush(nullptr);
  const pid_t parent = ::getpid();
  const pid_t child = ::fork();
  if (child < 0) throw Error("cannot start a process: " + std::generic_category().message(errno));
  if (child == 0) BeChild(work, heartbeat, parent);
  const auto [status, stop_signal, has_stalled] = Watch(child, heartbeat, stall_seconds);

  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  ChildOutcome outcome{.exit_status = signal != 0 ? StoppedStatus(signal) : WEXITSTATUS(status),
                       .was_asked_to_stop = stop_signal != 0 || IsStopSignal(signal),
                       .has_claimed_folder = heartbeat.HasClaimedFolder()};
  Failure failure = heartbeat.Read();
  if (has_stalled) {
    failure.cause = kStalled;
  } else if (failure.cause.empty() && signal != 0 && !IsStopSignal(signal)) {
    failure.cause = DescribeSignal(signal);
  }
  if (!failure.cause.empty()) outcome.failure = std::move(failure);
  return outcome;
}

}  // namespace frustum
