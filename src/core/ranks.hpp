#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace frustum {

/// Part `index` of `count` consecutive parts, whose sizes differ by at most one.
struct Part {
  int index = 0;
  int count = 1;

  int First(int items) const { return static_cast<int>(std::int64_t{items} * index / count); }
  int Size(int items) const { return Part{index + 1, count}.First(items) - First(items); }
};

/// The processes that share a job. This base class is a process by itself. Every rank must make the
/// same calls of Sum(), Max(), Gather() and Wait(), in the same order.
class Ranks {
 public:
  static const Ranks& Alone() {
    static const Ranks kAlone;
    return kAlone;
  }
  virtual ~Ranks() = default;

  /// Whether a launcher started the job, even with one rank.
  virtual bool AreLaunched() const { return false; }
  /// This process among all, and among those on its machine.
  virtual Part Global() const { return {}; }
  virtual Part Local() const { return {}; }
  /// The first rank writes what the job shares.
  bool IsFirst() const { return Global().index == 0; }

  /// Replaces each value by its sum over the ranks.
  virtual void Sum(std::span<float> /*values*/) const {}
  virtual int Max(int value) const { return value; }
  /// Every rank's bytes, in their order.
  virtual std::vector<std::string> Gather(const std::string& bytes) const { return {bytes}; }
  /// Returns once all have come here.
  void Wait() const { Max(0); }
  /// Ends all the processes, if there are several, so that none waits for this one.
  virtual void Abort(int /*exit_status*/) const {}
};

}  // namespace frustum
