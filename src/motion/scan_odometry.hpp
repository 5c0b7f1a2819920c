#pragma once

#include <filesystem>

#include "core/ranks.hpp"
#include "odometry/odometry.hpp"
#include "sources/sequences.hpp"

namespace frustum {

/// A frame's sweep, or an empty one if it cannot be read: labelling the frame will name the fault.
Sweep ReadSweepOrNone(const FrameSource& source, const std::string& id, bool as_deskewed);

/// Stands for the scans, times and poses of these frames, and for `settings`.
std::string StampOfFrames(const FrameSource& source, std::span<const TimedFrame> frames,
                          std::string_view settings);

/// The odometry of a sequence. A long one is cut into *legs*, which overlap a little and do not
/// depend on each other, so that threads and ranks can share them and a later run can keep them.
/// The cuts depend on the sequence alone.
class ScanOdometry {
 public:
  /// Finished legs are kept in `folder`. The source must be using no motion yet.
  ScanOdometry(const FrameSource& source, const Sequence& sequence, bool as_deskewed,
               std::filesystem::path folder);

  std::size_t CountLegs() const { return legs_.size(); }
  /// Does one rank's share of the legs, for a later Run() to find.
  void Prepare(Part rank, Reporter& reporter) const;
  odometry::Poses Run(Reporter& reporter) const;

 private:
  struct Leg {
    std::span<const TimedFrame> frames;
    std::size_t overlap = 0;  // So many of those also end the leg before it.
  };

  std::vector<odometry::Poses> RunLegs(std::span<const Leg> legs, Reporter& reporter) const;
  odometry::Poses RunLeg(const Leg& leg, bool reads_ahead, const std::function<void()>& tick) const;
  std::filesystem::path PathOf(const Leg& leg) const;
  std::optional<odometry::Poses> ReadKept(const Leg& leg) const;
  void Keep(const Leg& leg, const odometry::Poses& poses) const;

  const FrameSource& source_;
  Upright upright_;
  bool as_deskewed_;
  std::filesystem::path folder_;
  std::vector<Leg> legs_;
};

}  // namespace frustum
