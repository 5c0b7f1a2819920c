#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "frustum/calibration.hpp"
#include "frustum/object.hpp"
#include "frustum/tracker_options.hpp"

// An observation is a box that a detector found in one frame. A track is one object over time: the
// observations that show it, and its box in every frame from the first of them to the last.

namespace frustum::tracking {

struct Observation {
  int class_index = 0;
  LidarBox box;          ///< In the upright frame.
  double score = 1;      ///< In 0..1.
  bool is_weak = false;  ///< It can carry a track on, but starts none.
  /// Its track, where the input settles that. Observations with the same id are one object.
  std::optional<int> given_id;
  /// A camera and an id, for each 2D box whose ids hold only within its camera.
  std::vector<std::pair<int, int>> camera_ids;
  bool is_certain = false;  ///< A person drew it, so it is no noise.
  FoundBy found_by = FoundBy::kCamera;
  std::optional<bool> is_backed{};  ///< As in FrameObject.
  bool has_own_track = false;       ///< Whether `given_id` is the 3D box's own, and not a 2D box's.
};

struct ObservedFrame {
  double seconds = 0;
  /// No track passes between frames that have it and frames that do not. The world may have any
  /// axes.
  std::optional<Transform> world_from_upright;
  std::vector<Observation> observations;
};

/// Whether to make guesses, for a caller that can check them against the scans: boxes before a
/// track's first observation and after its last, and the tracks that the scores alone would reject.
enum class Guesses : bool { kNone, kToCheck };

enum class Standing : std::uint8_t {
  kNoise,
  kRejected,  ///< It may be an object all the same, so a reviewer is shown it.
  kKept,
  kCertain,  ///< A person or the input's ids vouch for it, or its clip is too short to doubt it.
};

/// A track in one frame, in that frame's upright frame.
struct TrackState {
  LidarBox box;
  /// Over the ground if the frames have poses, and otherwise relative to the vehicle.
  Eigen::Vector3d velocity = Eigen::Vector3d::Zero();
  std::optional<std::size_t> observation;  ///< Its place in the frame. Unset where it was missed.
  /// Whether it is so far from any observation that only a scan can tell if the object is there.
  bool is_guess = false;
  bool is_pooled = false;  ///< Whether the refiner takes the track's shape from this frame too.
};

struct Track {
  int id = 0;
  int class_index = 0;
  double score = 0;  ///< The mean of its observations' scores.
  std::size_t first_frame = 0;
  std::vector<TrackState> states;       ///< One for each frame from the first on.
  FoundBy found_by = FoundBy::kCamera;  ///< A camera only if nothing else found it in any frame.
  std::optional<bool> is_backed{};  ///< True if any observation is, or else false if any is not.
  bool has_given_id = false;
  bool is_parked = false;
  bool is_fleeting = false;  ///< See IsFleeting().
  std::size_t strong_observations = 0;
  struct {
    bool has_poses = false;
    std::size_t frames = 0;
    double period = 0;
  } clip{};
  Standing standing = Standing::kKept;
  double confidence = 0;  ///< As in FrameObject, once it is refined.
};

/// The least `next_id` that a given id allows. Half of the ids are left for the tracks that have
/// none.
inline int IdAfter(std::optional<int> given) {
  constexpr int kMostCounted = 1 << 30;
  return given && *given < kMostCounted ? *given + 1 : 1;
}

/// Tracks the objects of one recording, whose frames are in the order of time and have settled ids.
/// The tracks are in the order of their first observations. One with no given id is numbered from
/// `next_id` on, which must be at least IdAfter() each given id. The observations of no track are
/// noise, or second boxes for an object. It takes the observations out of the frames.
std::vector<Track> FindTracks(std::span<ObservedFrame> frames, const TrackerOptions& options,
                              Guesses guesses, int& next_id);

}  // namespace frustum::tracking
