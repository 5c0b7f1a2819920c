#include "odometry/odometry.hpp"

#include <algorithm>
#include <utility>

#include "geometry/pose_interpolation.hpp"

namespace frustum::odometry {
namespace {

// Times are in seconds, and lengths in metres.
constexpr double kLongestSureStep = 0.25;  // After a longer one, the last velocity may mislead.
constexpr double kLongestLapse = 0.45;     // A piece outlasts scans that find no place so long.
constexpr double kLongestHole = 1.1;       // After that, only a standing LiDAR is looked for.
constexpr double kStandingSpeed = 0.2;
constexpr double kTopSpeed = 45;
constexpr double kSearchStep = 1.2;
constexpr double kKeyframeSeconds = 0.45;
constexpr double kKeyframeTravel = 1;
constexpr double kKeyframeTurn = Radians(10);
constexpr double kParkedShift = 0.3;
constexpr double kBoxMargin = 0.6;
// A shorter piece counts only if it is a third of the recording.
constexpr double kLeastPieceSeconds = 3;

double Apart(const Transform& a, const Transform& b) {
  return (a.translation() - b.translation()).norm();
}

// How far a vehicle may be from where its last velocity leads, since times are rough too.
double Leeway(const Twist& velocity, double seconds) {
  constexpr double kShift = 0.3;
  constexpr double kTimeError = 0.04;
  return kShift + kTimeError * velocity.linear.norm() + kTopAcceleration / 2 * seconds * seconds;
}

// Fences and fronts repeat, so a place counts only if no other has nearly its support.
std::optional<Alignment> OnlyPlace(std::span<const Alignment> places) {
  constexpr double kRivalSupport = 0.6;
  const Alignment best = std::ranges::max(places, {}, &Alignment::support);
  const bool has_rival = std::ranges::any_of(places, [&](const Alignment& one) {
    return Apart(one.map_from_scan, best.map_from_scan) > kSearchStep / 2 &&
           one.support > kRivalSupport * best.support;
  });
  return best.holds && !has_rival ? std::optional(best) : std::nullopt;
}

}  // namespace

void Odometry::Add(double seconds, ThinScan scan, const FindRoadUsers& find) {
  seconds_.push_back(seconds);
  const double time = seconds + scan.Middle();
  const double step = pieces_.empty() ? INFINITY : time - pieces_.back().seconds.back();
  const std::optional<Alignment> found =
      !pieces_.empty() && step > 1e-3 ? Locate(time, scan) : std::nullopt;
  if (!found) {
    if (step > kLongestLapse) StartPiece(time, std::move(scan), find);
    return;
  }
  const Alignment alignment = SettleVelocity(time, scan, *found);
  const Transform pose = world_from_map_ * alignment.map_from_scan;
  Piece& piece = pieces_.back();
  piece.last = seconds_.size() - 1;
  piece.seconds.push_back(time);
  piece.poses.push_back(pose);
  best_fit_ = std::max(best_fit_, alignment.fit);
  if (!WantsKeyframe(time, alignment)) return;
  DropWhatMayMove(scan, pose, find);
  map_ = map_.Extended(scan.All(velocity_.value_or(Twist())), alignment.map_from_scan);
  world_from_map_ = pose;
  keyframe_time_ = time;
  best_fit_ = 0;
}

std::optional<Odometry::Place> Odometry::Follow(double seconds, ThinScan scan,
                                                const FindRoadUsers& find) {
  const std::size_t pieces = pieces_.size();
  Add(seconds, std::move(scan), find);
  const Piece& piece = pieces_.back();
  if (piece.last + 1 != seconds_.size()) return std::nullopt;
  const Place place{piece.poses.back(), pieces_.size() > pieces};
  const auto keep_last = [](auto& all) { all.erase(all.begin(), all.end() - 1); };
  keep_last(seconds_);
  keep_last(pieces_);
  keep_last(pieces_[0].seconds);
  keep_last(pieces_[0].poses);
  pieces_[0].first = pieces_[0].last = 0;
  return place;
}

void Odometry::StartPiece(double time, ThinScan scan, const FindRoadUsers& find) {
  pieces_.push_back({seconds_.size() - 1, seconds_.size() - 1, {time}, {Transform::Identity()}});
  velocity_.reset();
  road_users_.clear();
  world_from_map_.setIdentity();
  DropWhatMayMove(scan, world_from_map_, find);
  map_ = ScanMap(scan.All({}));
  first_ = std::move(scan);
  keyframe_time_ = time;
  best_fit_ = 0;
}

std::optional<Alignment> Odometry::Locate(double time, const ThinScan& scan) const {
  const Piece& piece = pieces_.back();
  const double step = time - piece.seconds.back();
  const bool is_hole = step > kLongestHole;
  if (is_hole && (!velocity_ || velocity_->linear.norm() > kStandingSpeed)) return std::nullopt;
  const Twist velocity = is_hole ? Twist() : velocity_.value_or(Twist());
  const Points probes = scan.Probes(velocity);
  const Transform guess = world_from_map_.inverse() * piece.poses.back() * velocity.Step(step);
  const Alignment expected = map_.Align(probes, guess);
  if (!velocity_) return OnlyPlace(SearchWidely(probes, expected, step));
  const bool is_near = Apart(expected.map_from_scan, guess) <= Leeway(velocity, step);
  if (is_hole || (expected.holds && is_near && step <= kLongestSureStep))
    return OnlyPlace({&expected, 1});
  std::vector<Alignment> places = SearchAhead(probes, guess, step, velocity);
  places.push_back(expected);
  places.back().holds = expected.holds && is_near;
  return OnlyPlace(places);
}

// With no velocity known, the vehicle may have gone along the street or along either axis.
std::vector<Alignment> Odometry::SearchWidely(const Points& probes, const Alignment& guess,
                                              double seconds) const {
  constexpr std::size_t kRefined = 4;
  const Eigen::Matrix3d axes = guess.map_from_scan.linear();
  std::vector<Alignment> rough;
  const auto steps = static_cast<int>(std::ceil(kTopSpeed * seconds / kSearchStep));
  for (const Eigen::Vector3d& way :
       std::array<Eigen::Vector3d, 3>{guess.weakest, axes.col(0), axes.col(1)}) {
    for (int k = -steps; k <= steps; ++k) {
      if (k == 0) continue;
      rough.push_back(
          map_.Approach(probes, Eigen::Translation3d(k * kSearchStep * way) * guess.map_from_scan));
    }
  }
  std::ranges::stable_sort(rough, std::greater(), &Alignment::fit);
  std::vector<Alignment> places{guess};
  for (const Alignment& one : rough) {
    const auto is_near = [&](const Alignment& other) {
      return Apart(one.map_from_scan, other.map_from_scan) < kParkedShift;
    };
    if (places.size() <= kRefined && std::ranges::none_of(places, is_near))
      places.push_back(map_.Refine(probes, one.map_from_scan));
  }
  return places;
}

// The vehicle may have changed its speed, and a recording with no times may have lost a scan.
std::vector<Alignment> Odometry::SearchAhead(const Points& probes, const Transform& guess,
                                             double seconds, const Twist& velocity) const {
  const double leeway = Leeway(velocity, seconds);
  std::vector<Alignment> places;
  const auto look = [&](const Transform& start, const Transform& expected) {
    Alignment& place = places.emplace_back(map_.Align(probes, start));
    place.holds = place.holds && Apart(place.map_from_scan, expected) <= leeway;
  };
  const auto steps = static_cast<int>(leeway / kSearchStep);
  for (int k = -steps; k <= steps; ++k) {
    if (k != 0)
      look(guess * Eigen::Translation3d(k * kSearchStep * velocity.linear.normalized()), guess);
  }
  if (pieces_.back().last + 2 == seconds_.size() && seconds <= kLongestSureStep) {
    const Transform later = guess * velocity.Step(seconds);
    look(later, later);
  }
  return places;
}

// A timed scan was deskewed by the velocity before it, so it is aligned again if that has changed.
Alignment Odometry::SettleVelocity(double time, const ThinScan& scan, Alignment alignment) {
  constexpr double kNotableSpeed = 0.5;
  constexpr double kNotableTurnRate = Radians(2);
  const Piece& piece = pieces_.back();
  const Twist before = velocity_.value_or(Twist());
  const auto measure = [&] {
    const Transform step = piece.poses.back().inverse() * world_from_map_ * alignment.map_from_scan;
    const double seconds = time - piece.seconds.back();
    // Only a lost scan leads beyond the leeway, and the step then took twice as long.
    const bool is_double = velocity_ && seconds <= kLongestSureStep &&
                           Apart(step, before.Step(seconds)) > Leeway(before, seconds);
    return Twist::Of(step, is_double ? 2 * seconds : seconds);
  };
  const Twist now = measure();
  if (scan.IsTimed() && ((now.linear - before.linear).norm() > kNotableSpeed ||
                         (now.angular - before.angular).norm() > kNotableTurnRate)) {
    if (!velocity_) map_ = ScanMap(first_.All(now));
    alignment = map_.Align(scan.Probes(now), alignment.map_from_scan);
  }
  velocity_ = measure();
  return alignment;
}

// A LiDAR that stands still keeps its map, and so does not drift, until the scene has changed.
bool Odometry::WantsKeyframe(double time, const Alignment& alignment) const {
  constexpr double kFadedFit = 0.6;
  constexpr int kAmpleSupport = 20;
  const Transform& moved = alignment.map_from_scan;
  const bool has_moved = moved.translation().norm() > kKeyframeTravel ||
                         Eigen::AngleAxisd(moved.linear()).angle() > kKeyframeTurn;
  const bool is_due = time - keyframe_time_ > kKeyframeSeconds ||
                      std::min(alignment.support, alignment.ground_support) < kAmpleSupport;
  return alignment.fit < kFadedFit * best_fit_ || (has_moved && is_due);
}

// A road user is part of the map only if it stands where one stood in the last keyframe.
void Odometry::DropWhatMayMove(ThinScan& scan, const Transform& pose, const FindRoadUsers& find) {
  const std::vector<Eigen::Vector3d> before = std::exchange(road_users_, {});
  for (const FrameObject& found : find()) {
    LidarBox box = upright_.FromLidar(found.box);
    const Eigen::Vector3d center =
        pose * scan.CenterOf(box, velocity_.value_or(Twist())).cast<double>();
    road_users_.push_back(center);
    const auto is_here = [&](const Eigen::Vector3d& other) {
      return (other - center).head<2>().norm() < kParkedShift;
    };
    box.size.array() += kBoxMargin;
    if (std::ranges::none_of(before, is_here)) scan.Drop(box);
  }
}

Poses Odometry::Finish() const {
  const Transform lidar_from_upright(upright_.Axes(0));
  Poses poses(seconds_.size());
  Transform start = Transform::Identity();
  for (const Piece& piece : pieces_) {
    const std::size_t scans = piece.last - piece.first + 1;
    const bool is_long = seconds_[piece.last] - seconds_[piece.first] >= kLeastPieceSeconds;
    if (scans < 2 || (!is_long && 3 * scans < seconds_.size())) continue;
    const bool touches = piece.first > 0 && poses[piece.first - 1];
    std::optional<Transform> shift;
    for (std::size_t k = piece.first + (touches ? 1 : 0); k <= piece.last; ++k) {
      const std::optional<Transform> upright = PoseAt(piece.seconds, piece.poses, seconds_[k]);
      if (!upright) continue;
      const Transform pose = *upright * lidar_from_upright.inverse();
      if (!shift) shift = start * pose.inverse();
      poses[k] = start = *shift * pose;
    }
  }
  return poses;
}

}  // namespace frustum::odometry
