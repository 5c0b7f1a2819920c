#include "train/runtime/supervisor.hpp"

#include <csignal>
#include <cstdlib>

#include "core/options.hpp"
#include "train/runtime/child_process.hpp"

namespace frustum {
namespace {

using Work = std::function<int(const Attempt&)>;

// A GPU's error reaches the host a step or two late, and not always equally late.
bool IsSame(const Failure& a, const Failure& b) {
  return a.cause == b.cause && a.activity == b.activity && std::abs(a.step - b.step) <= 2;
}

std::string Diagnose(const Failure& failure, const SupervisorOptions& options, const Work& work,
                     Reporter& reporter) {
  if (failure.cause == kKilled) {
    return "That is how the kernel ends a process that has outgrown its memory. Try a smaller "
           "--batch or --store-memory";
  }
  if (failure.activity != kTraining) {
    return "No training batch is involved. Run 'frustum doctor' to test the installation";
  }
  for (const bool is_plain : {true, false}) {
    reporter.Note(fmt::format("Diagnosing: step {} again, {}", failure.step,
                              is_plain ? "on the plain CPU path" : "on the run's device"));
    const ChildOutcome outcome = RunChild(
        [&] {
          // NOLINTNEXTLINE(concurrency-mt-unsafe): the new process has one thread.
          ::setenv("CUDA_LAUNCH_BLOCKING", "1", 1);  // An error then shows where it happens.
          return work({.restarts = 1, .resumes = true, .probe = {{failure.step, is_plain}}});
        },
        options.stall_seconds);
    if (outcome.failure && is_plain) {
      return "It fails on the plain CPU path too, so the data or the model is at fault: " +
             outcome.failure->Describe();
    }
    if (outcome.failure) {
      return fmt::format(
          "The batch passes on the plain CPU path and fails on the device: {}. The data is sound. "
          "Run 'frustum doctor --soak 60', or --resume with --no-fused or --precision fp32",
          outcome.failure->Describe());
    }
    if (outcome.exit_status != 0) return "The diagnosis did not finish";
  }
  return "By itself the batch passes, on the device too, so the failure builds up during the run. "
         "Run 'frustum doctor --soak 600', or --resume with a smaller --checkpoint-every";
}

}  // namespace

void SupervisorOptions::Check() const {
  RequireInRange("--restarts", restarts, 0, 1'000'000);
  RequireInRange("--stall-timeout", stall_seconds, 0, 1e9);
}

int Supervise(const SupervisorOptions& options, const Work& work, Reporter& reporter) {
  options.Check();
  std::signal(SIGPIPE, SIG_IGN);  // A reader of the progress that goes away ends no run.
  std::optional<Failure> previous;
  for (Attempt attempt;; ++attempt.restarts) {
    const ChildOutcome outcome = RunChild([&] { return work(attempt); }, options.stall_seconds);
    if (!outcome.failure) return outcome.exit_status;
    const Failure& failure = *outcome.failure;
    attempt.resumes = attempt.resumes || outcome.has_claimed_folder;
    if (attempt.resumes) failure.AppendTo(options.log);

    if (previous && IsSame(*previous, failure) && !outcome.was_asked_to_stop) {
      throw Error(fmt::format("the same failure came twice: {}.\n{}", failure.Describe(),
                              Diagnose(failure, options, work, reporter)));
    }
    if (attempt.restarts == options.restarts || outcome.was_asked_to_stop) {
      throw Error(fmt::format("{}. {}Run again with --resume to go on from the last checkpoint",
                              failure.Describe(),
                              attempt.restarts > 0 ? "No restart is left. " : ""));
    }
    if (failure.cause.starts_with(CaptureError::kSign)) attempt.graphs = false;
    reporter.Warn(fmt::format("{}. Restart {} of at most {}{}", failure.Describe(),
                              attempt.restarts + 1, options.restarts,
                              attempt.graphs ? "" : ", without CUDA graphs"));
    previous = failure;
  }
}

}  // namespace frustum
