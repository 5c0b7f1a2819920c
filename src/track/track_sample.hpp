#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include <Eigen/Core>

// What the refiner is shown of a track. All places are in metres, from the centre of the track's
// box in that frame, along that box's forward, left and up.

namespace frustum::tracking {

/// How far around its box a track's points are gathered: on every side, and as a share of its
/// length beyond that at each end.
inline constexpr double kGatherMargin = 0.7;
inline constexpr double kGatherLengthShare = 0.12;
inline constexpr std::size_t kMostViewPoints = 128;
inline constexpr std::size_t kMostPooledViews = 24;

struct SamplePoint {
  /// To which object the labeller gave a point.
  enum class Owner : std::uint8_t { kNone, kOwn, kOther };

  Eigen::Vector3f Place() const { return millimetres.cast<float>() / 1000; }

  Eigen::Vector3<std::int16_t> millimetres;
  Owner owner = Owner::kNone;
};

struct RelativeBox {
  Eigen::Vector3f center = Eigen::Vector3f::Zero();
  Eigen::Vector3f size = Eigen::Vector3f::Zero();
  float yaw = 0;
};

/// A track in one frame, but for its points. Classes are the refiner's, and -1 is any other.
struct ViewFacts {
  std::uint32_t state = 0;  ///< Its place in the track.
  bool is_pooled = false;
  float seconds = 0;  ///< From the track's first state.
  Eigen::Vector2f lidar = Eigen::Vector2f::Zero();
  Eigen::Vector2f velocity = Eigen::Vector2f::Zero();
  int points_inside = 0;
  /// The corners of PointSupport's extent. Both are zero where that is empty.
  Eigen::Vector3f low = Eigen::Vector3f::Zero();
  Eigen::Vector3f high = Eigen::Vector3f::Zero();

  /// What the labeller found here, if it did.
  bool is_observed = false;
  bool is_weak = false;
  int class_index = -1;
  float score = 0;
  RelativeBox observed{};
};

struct TrackView : ViewFacts {
  std::vector<SamplePoint> points{};
};

struct TrackFacts {
  int class_index = -1;
  Eigen::Vector3f size = Eigen::Vector3f::Zero();
  bool is_parked = false;
  bool has_poses = false;
  int observations = 0;
  int strong_observations = 0;
  int states = 0;
  int clip_frames = 0;
  float period = 0;  ///< The seconds between frames.
};

/// A parked track has only its pooled views, since one place serves all its frames.
struct TrackSample : TrackFacts {
  std::vector<TrackView> views{};
};

}  // namespace frustum::tracking
