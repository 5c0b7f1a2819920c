#pragma once

#include <span>
#include <string>
#include <vector>

#include "frustum/object.hpp"
#include "scan/point_grid.hpp"
#include "track/find_tracks.hpp"
#include "track/track_sample.hpp"

namespace frustum::tracking {

/// A track in one frame.
struct Visit {
  const Track* track = nullptr;
  const TrackState* state = nullptr;
  /// The frame's object that the track has there, counted from 1; 0 where it has none.
  std::uint16_t instance = 0;
};

/// What one scan shows of a track.
struct PointSupport {
  /// The points in its box that are above the road and belong to no other track.
  int points = 0;
  /// Around the points that the networks gave it, as BoxPoint has them. Empty if they gave few.
  Eigen::AlignedBox3f extent;
};

/// A frame's scan, its untracked objects, and the tracks that pass through it.
class TrackedFrame {
 public:
  /// `found` must have the scan's point instances. It, the visits and the options must outlive
  /// this.
  TrackedFrame(const Frame& frame, const FrameObjects& found, std::span<const Visit> visits,
               const RefinementOptions& options);

  /// One for each visit.
  std::vector<PointSupport> Support() const;

  /// What the refiner is shown of a visit that has this support. Unset if it needs none.
  std::optional<TrackView> ViewOf(const Visit& visit, const PointSupport& support) const;

  /// The frame's objects as the tracks have them. Each object keeps its number, and the filled ones
  /// follow. An object on no track, or on a rejected one, is no longer kept.
  FrameObjects Objects(std::span<const std::string> classes) const;

 private:
  FrameObject ObjectOf(const Visit& visit, std::span<const std::string> classes) const;
  void ClaimPoints(std::span<const std::uint16_t> instances, FrameObjects& tracked) const;

  const RefinementOptions& options_;
  const Scan& scan_;
  Upright upright_;
  PointGrid grid_;
  const FrameObjects& found_;
  std::span<const Visit> visits_;
};

}  // namespace frustum::tracking
