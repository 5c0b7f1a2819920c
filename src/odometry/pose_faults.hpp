#pragma once

#include <optional>
#include <span>
#include <string>

#include "odometry/odometry.hpp"

// Compares the poses that came with a recording with what its scans show.

namespace frustum::odometry {

/// Two scans of a recording, by their numbers.
struct ScanPair {
  std::size_t first = 0;
  std::size_t second = 0;
};

/// `first_from_second`. Unset unless both and all scans between them have poses.
std::optional<Transform> StepOf(const Poses& poses, ScanPair pair);

/// Whether a step of given poses is as near to the scans' as that of usable poses is.
bool Agree(const Transform& given, const Transform& measured);

/// A pair's second scan is the first that is this far from its first, in time or in space.
struct PairSpan {
  double seconds = 0.45;
  double metres = 5;
};

/// A few pairs: in each part of the recording, the one in which it moves most.
std::vector<ScanPair> LiveliestPairs(std::span<const double> seconds, const Poses& poses,
                                     const PairSpan& span = {});
/// A few pairs of neighbours, where the poses change more suddenly than a vehicle can.
std::vector<ScanPair> SuddenPairs(std::span<const double> seconds, const Poses& poses);

/// A few of the pairs on which two sets of poses disagree.
std::vector<ScanPair> DisputedPairs(std::span<const double> seconds, const Poses& given,
                                    const Poses& own);

/// What is wrong with the given poses, as a clause about them. Unset if they agree with `own`
/// wherever both are known. `names` are the scans'.
std::optional<std::string> NameFault(std::span<const double> seconds, const Poses& given,
                                     const Poses& own, std::span<const std::string> names);

}  // namespace frustum::odometry
