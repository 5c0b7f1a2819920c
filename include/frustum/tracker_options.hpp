#pragma once

#include <optional>
#include <string>

// Units are metres, seconds and radians. A cost is a negative log-likelihood, and a sigma is a
// standard deviation. The defaults were tuned on simulated drives and on KITTI's train sequences.

namespace frustum {

/// Which boxes are one object.
struct AssociationOptions {
  double max_cost = 6.5;         ///< The gate between a track and a box.
  double max_weak_cost = 2;      ///< The gate for a weak box, which is more often false.
  double max_age = 0.55;         ///< How long a track coasts with no box.
  double max_weak_age = 1;       ///< How long a track lives on weak boxes alone.
  double min_weak_score = 0.05;  ///< A weak box that scores less shows nothing, or the own vehicle.
  double max_pause = 5;          ///< No track crosses a longer hole in the recording.
  double max_bridge_cost = 6;    ///< The gate between one tracklet's end and another's start.
  double max_occlusion = 3;      ///< How long an object may be hidden, and still be known again.
  double max_parked_occlusion = 20;
  double occlusion_cost = 0.5;         ///< For each second of a bridged gap.
  double parked_occlusion_cost = 0.1;  ///< Lets the nearest tracklet in time win.
  double parked_shift_cost = 3;        ///< For each square metre between the two places.
  double class_cost = 1.5;             ///< For a box of another class.
  double size_cost = 2;                ///< For each squared log ratio of the sizes.
  double same_id_bonus = 8;            ///< Where one camera gives two boxes the same id.
  double other_id_cost = 3;            ///< Where it gives them different ids.
  /// Reversing faster costs something, up to a limit. This tells a queue's motion from the opposite
  /// one, in which each car takes the place of the car behind it.
  double free_reversing_speed = 6, reversing_cost_per_speed = 0.25, max_reversing_cost = 3;
  /// Of a box's height above the last one's, since roads climb and vehicles pitch.
  double height_sigma = 0.5, height_sigma_per_range = 0.01, height_sigma_per_travel = 0.1;
};

/// The constant-velocity Kalman filter. A class may have any name, so only an object's length tells
/// a walker from a vehicle.
struct MotionOptions {
  /// The measurement noise of a box's centre. A score of 0 raises it by `low_score_noise`.
  double center_sigma = 0.1, center_sigma_per_width = 0.05, center_sigma_per_range = 0.003;
  double low_score_noise = 0.6;
  double along_sigma_per_length = 0.07;  ///< The LiDAR seldom sees an object's far end.
  double max_innovation_sigmas = 2;      ///< A box that is further off pulls no harder.
  /// The prior of a new track's velocity, along its heading and across it.
  double speed_sigma_per_length = 3, min_speed_sigma = 2.5, max_speed_sigma = 12;
  double side_speed_sigma = 3;
  /// The process noise: the change of velocity in a second. A fast object swerves more.
  double acceleration_sigma = 0.5, acceleration_sigma_per_length = 0.25;
  double max_acceleration_sigma = 1.5;
  double acceleration_per_speed = 0.1, swerve_per_speed = 0.15, max_swerve_speed = 10;
  double estimated_pose_sigma = 1;  ///< Is added to those sigmas where the frames have no poses.
  /// The weight of a new box in the running means of size and heading.
  double shape_gain = 0.3, weak_shape_gain = 0.1;
  int max_class_lead = 5;  ///< This many boxes of another class change a track's class.
  /// An object is at rest if its speed and the variance of its velocity are under these.
  double max_rest_speed = 1, max_rest_variance = 6;
};

/// With no poses, the vehicle's motion is the one under which most objects stand still.
struct EgoMotionOptions {
  int max_landmarks = 40;  ///< The nearest objects that are used.
  int max_anchors = 8;     ///< The nearest of those, from which a sudden change is searched for.
  double max_speed = 45;
  /// The prior of a step: its noise, and the change of speed or, at the start, the speed itself.
  double shift_sigma = 0.03, turn_sigma = 0.002;
  double acceleration_sigma = 4, turn_acceleration_sigma = 0.5;
  double speed_sigma = 20, turn_rate_sigma = 0.3;
  double max_prior_cost = 2.5;  ///< This many more inliers outweigh any prior.
  /// The width of the kernel within which a landmark counts as an inlier.
  double inlier_sigma = 0.35, inlier_sigma_per_range = 0.004;
};

/// What Refine() makes of a whole track.
struct RefinementOptions {
  double min_seen_time = 0.35;    ///< A track that is seen for less is noise...
  double min_recording_time = 1;  ///< ...unless the recording is shorter than this.
  /// A rejected track is still listed if the refiner gives it this chance of being an object.
  double min_listed_presence = 0.005;
  double duplicate_iou = 0.15;    ///< From above. Two boxes that overlap more show one thing.
  double half_weight_range = 20;  ///< A box counts half as much at this range as close by.
  double heading_window = 0.3;    ///< The time over which headings are averaged.
  /// The smoother's process noise: with poses, with estimated ones, and relative to the vehicle.
  double acceleration_sigma = 1, estimated_acceleration_sigma = 1.5,
         relative_acceleration_sigma = 3;
  double max_walker_length = 1.3;  ///< A shorter object faces the way that it moves.
  /// An object is parked if it drifts slower than this, and few of its boxes are outliers: further
  /// from their mean than some sigmas and a share of its length.
  double max_parked_speed = 0.6, max_parked_outliers = 0.2;
  double parked_sigmas = 1.5, parked_slack_per_length = 0.05;
  double max_interpolation = 1.5;  ///< In a longer gap, only the scans can say where it went.
  /// How long before and after its boxes an object is looked for in the scans.
  double max_extrapolation = 0.55, max_parked_extrapolation = 10;
  /// An extrapolated box needs this many points, within this time of the last supported box.
  int min_support_points = 5;
  double max_unsupported_time = 1.5;
  /// A face moves out as far as the object's own points reach in this share of the frames.
  double growth_quantile = 0.25, max_growth = 0.8;
  double own_point_margin = 0.3;     ///< How far outside its box an object keeps its points.
  double filled_point_margin = 0.1;  ///< How far outside it a filled box takes free points.
};

struct TrackerOptions {
  /// Refine() rejects a track that scores less. One that only the scans show scores its chance of
  /// being an object, and any other the mean of its three best boxes.
  double min_track_score = 0.4;
  /// Whether a Detection's `track` means the same object in every camera, as the ids of labels do.
  bool are_ids_shared = false;
  AssociationOptions association{};
  MotionOptions motion{};
  EgoMotionOptions ego_motion{};
  RefinementOptions refinement{};
  /// A track refiner's file or training run, for Refine(). Unset stands for the bundled one.
  std::optional<std::string> refiner{};
};

}  // namespace frustum
