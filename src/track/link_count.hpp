#pragma once

#include <cstddef>
#include <span>

#include "core/reporter.hpp"
#include "track/tracker.hpp"

namespace frustum::tracking {

/// A link joins two detected boxes of one track. Frames that do not belong together give few links.
class LinkCount {
 public:
  /// Takes the finished tracks of one recording.
  void Add(std::span<const Track> tracks);

  /// `kept_before` is the number of kept objects that the `frames` of all recordings had.
  void WarnIfFew(std::size_t kept_before, std::size_t frames, Reporter& reporter) const;

 private:
  std::size_t recordings_ = 0;
  std::size_t boxes_ = 0;
  std::size_t links_ = 0;
};

}  // namespace frustum::tracking
