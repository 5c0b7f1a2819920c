#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace frustum {

struct SkippedScene {
  std::string id;
  std::string reason;
};

/// Hears how a long job is going, one call at a time. The modules never print. This base class
/// ignores everything.
class Reporter {
 public:
  virtual ~Reporter() = default;
  virtual void Note(std::string_view /*message*/) {}
  virtual void Warn(std::string_view /*message*/) {}
  /// `done` of `total` units of `task` are finished. A task starts with a call for 0, also one
  /// that then resumes further on.
  virtual void Progress(std::string_view /*task*/, std::size_t /*done*/, std::size_t /*total*/,
                        std::string_view /*detail*/) {}

  void WarnSkipped(const SkippedScene& scene) {
    Warn("skipped scene " + scene.id + ": " + scene.reason);
  }
};

}  // namespace frustum
