#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "frustum/object.hpp"
#include "odometry/scan_map.hpp"

// Odometry finds a LiDAR's way by aligning each scan with a map of those before it. A piece is a
// run of scans in which it never lost its place for long.

namespace frustum::odometry {

/// Of any vehicle, in m/s².
inline constexpr double kTopAcceleration = 8;

/// `world_from_lidar` for each scan of a recording, where it is known.
using Poses = std::vector<std::optional<Transform>>;

class Odometry {
 public:
  /// Gives the road users in a scan.
  using FindRoadUsers = std::function<std::vector<FrameObject>()>;

  explicit Odometry(Upright upright) : upright_(std::move(upright)) {}

  /// Takes the next scan. The map gets only a few scans a second, and only those call `find`.
  void Add(double seconds, ThinScan scan, const FindRoadUsers& find);

  struct Place {
    Transform pose;  ///< Of the upright frame, in that of its piece's first scan.
    bool starts_piece = false;
  };
  /// Add() for a caller that wants each scan's place at once, and no Finish(). It keeps no past.
  std::optional<Place> Follow(double seconds, ThinScan scan, const FindRoadUsers& find);

  /// The first pose is the identity. Nothing is known of the way between two pieces, so a scan
  /// with no pose lies between them, and the later piece goes on from the earlier one's last pose.
  Poses Finish() const;

 private:
  struct Piece {
    std::size_t first = 0;  // Scans, by their numbers.
    std::size_t last = 0;
    std::vector<double> seconds{};   // Of the middles of the sweeps that were placed.
    std::vector<Transform> poses{};  // Of the upright frame, in that of the first scan.
  };

  void StartPiece(double time, ThinScan scan, const FindRoadUsers& find);
  // These give `map_from_scan`.
  std::optional<Alignment> Locate(double time, const ThinScan& scan) const;
  std::vector<Alignment> SearchWidely(const Points& probes, const Alignment& guess,
                                      double seconds) const;
  std::vector<Alignment> SearchAhead(const Points& probes, const Transform& guess, double seconds,
                                     const Twist& velocity) const;
  Alignment SettleVelocity(double time, const ThinScan& scan, Alignment alignment);
  bool WantsKeyframe(double time, const Alignment& alignment) const;
  void DropWhatMayMove(ThinScan& scan, const Transform& pose, const FindRoadUsers& find);

  Upright upright_;
  std::vector<double> seconds_;  // Of every scan.
  std::vector<Piece> pieces_;
  std::optional<Twist> velocity_;  // Unset until a piece has two scans.
  ThinScan first_;                 // Kept until then.

  // The map is in the frame of the last keyframe, which is the last scan that it was given.
  ScanMap map_{{}};
  Transform world_from_map_ = Transform::Identity();
  double keyframe_time_ = 0;
  double best_fit_ = 0;                      // Since then.
  std::vector<Eigen::Vector3d> road_users_;  // In that scan, in the world.
};

}  // namespace frustum::odometry
