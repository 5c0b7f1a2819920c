#include "track/shaping.hpp"

#include <algorithm>
#include <map>

#include "core/upright.hpp"
#include "geometry/boxes.hpp"
#include "track/motion_filter.hpp"
#include "track/smoothing.hpp"

namespace frustum::tracking {
namespace {

// A box whose yaw is further off its track's says nothing of where the track's faces are.
constexpr double kMostAnchoredTurn = Radians(30);
constexpr double kLeastWeightedScore = 0.01;
// The sigma of a smoothed box's centre, in metres.
constexpr double kSmoothedSigma = 0.1;

class Shaper {
 public:
  Shaper(const Clip& clip, const Tracklet& tracklet)
      : clip_(clip),
        options_(clip.Options().refinement),
        tracklet_(tracklet),
        first_(tracklet.front().frame) {
    for (const Slot slot : tracklet) {
      // The best views are the near ones that the detector is sure of.
      const Observation& one = clip.At(slot);
      weights_.push_back(
          std::pow(std::max(one.score, kLeastWeightedScore), 3) /
          (1 + one.box.center.squaredNorm() / std::pow(options_.half_weight_range, 2)));
    }
    ChooseClassAndSize();
    FindPath();
    if (clip.HasPoses()) SettleIfParked();
    ChooseFront();
    if (clip.HasPoses() && size_.x() < options_.max_walker_length) FaceTheWay();
  }

  Track Finish(Guesses guesses) const {
    std::size_t first = first_;
    std::size_t last = tracklet_.back().frame;
    const double start = clip_.Seconds(first);
    const double end = clip_.Seconds(last);
    const double reach = guesses == Guesses::kToCheck ? Reach(end - start) : -1;
    while (first > 0 && start - clip_.Seconds(first - 1) <= reach) --first;
    while (last + 1 < clip_.Size() && clip_.Seconds(last + 1) - end <= reach) ++last;

    Track track{.class_index = class_index_, .first_frame = first, .is_parked = is_parked_};
    track.states.reserve(last - first + 1);
    for (std::size_t frame = first; frame <= last; ++frame) track.states.push_back(StateAt(frame));
    for (std::size_t k = 0; k < tracklet_.size(); ++k) {
      const Slot slot = tracklet_[k];
      track.score += clip_.At(slot).score / static_cast<double>(tracklet_.size());
      track.states[slot.frame - first].observation = slot.index;
      const std::size_t before = tracklet_[k > 0 ? k - 1 : 0].frame;
      const bool is_long =
          clip_.Seconds(slot.frame) - clip_.Seconds(before) > options_.max_interpolation &&
          !is_parked_;
      for (std::size_t frame = before + 1; frame <= slot.frame; ++frame) {
        track.states[frame - first].is_guess = is_long && frame < slot.frame;
      }
    }
    track.states[first_ - first].is_guess = false;
    if (!clip_.HasPoses()) MakeVelocitiesRelative(track);
    return track;
  }

 private:
  double SigmaOf(Slot slot) const { return CenterSigma(clip_.At(slot), clip_.Options().motion); }

  // How long before and after its observations the object is looked for.
  double Reach(double seen_for) const {
    return std::min(4 * seen_for,
                    is_parked_ ? options_.max_parked_extrapolation : options_.max_extrapolation);
  }

  void ChooseClassAndSize() {
    std::map<int, double> votes;
    for (std::size_t k = 0; k < tracklet_.size(); ++k)
      votes[clip_.At(tracklet_[k]).class_index] += weights_[k];
    class_index_ =
        std::ranges::max_element(votes, {}, [](auto vote) { return vote.second; })->first;
    for (int axis = 0; axis < 3; ++axis) {
      std::vector<std::pair<double, double>> sizes;
      for (std::size_t k = 0; k < tracklet_.size(); ++k) {
        const Observation& one = clip_.At(tracklet_[k]);
        if (one.class_index == class_index_) sizes.emplace_back(one.box.size[axis], weights_[k]);
      }
      size_[axis] = MiddleMean(std::move(sizes), votes[class_index_]);
    }
  }

  // The mean of the values that hold the middle half of the weight.
  static double MiddleMean(std::vector<std::pair<double, double>> values, double total) {
    std::ranges::sort(values);
    double sum = 0;
    double below = 0;
    const double low = total / 4;
    const double high = low + total / 2;
    for (const auto& [value, weight] : values) {
      sum += value * (std::clamp(below + weight, low, high) - std::clamp(below, low, high));
      below += weight;
    }
    return 2 * sum / total;
  }

  // Where the centre is if the box has the track's size, and its faces that the LiDAR sees stay.
  Eigen::Vector3d AnchoredCenter(Slot slot, double axis) const {
    const LidarBox& box = clip_.InWorld(slot);
    if (std::abs(std::remainder(box.Yaw() - axis, kPi)) > kMostAnchoredTurn) return box.center;
    const Eigen::Matrix3d axes = box.axes;
    Eigen::Array3d side =
        axes.transpose() * (clip_.WorldFromUpright(slot.frame).translation() - box.center);
    side = (side / box.size.array()).max(-1).min(1);
    side.z() = 0;
    return box.center + axes * (side * (box.size - size_).array() / 2).matrix();
  }

  void FindPath() {
    for (std::size_t frame = first_; frame <= tracklet_.back().frame; ++frame) {
      yaws_.push_back({clip_.Seconds(frame)});
      places_.push_back({clip_.Seconds(frame)});
    }
    for (std::size_t k = 0; k < tracklet_.size(); ++k) {
      YawSample& sample = yaws_[tracklet_[k].frame - first_];
      sample.yaw = clip_.InWorld(tracklet_[k]).Yaw();
      sample.weight = weights_[k];
    }
    headings_ = SmoothAxes(yaws_, options_.heading_window);
    for (const Slot slot : tracklet_) {
      PlaceSample& sample = places_[slot.frame - first_];
      sample.place = AnchoredCenter(slot, headings_[slot.frame - first_]);
      sample.sigma = SigmaOf(slot) / 2;
    }
    path_ = SmoothPath(places_, clip_.HasPoses() ? options_.acceleration_sigma
                                                 : options_.estimated_acceleration_sigma);
  }

  // An object is parked if most of its boxes are in one place, and they drift in no direction.
  void SettleIfParked() {
    Eigen::Vector3d middle = Eigen::Vector3d::Zero();
    double total = 0;
    for (std::size_t k = 0; k < tracklet_.size(); ++k) {
      middle += weights_[k] * path_[tracklet_[k].frame - first_].place;
      total += weights_[k];
    }
    middle /= total;
    std::size_t strays = 0;
    for (const Slot slot : tracklet_) {
      const double off = (path_[slot.frame - first_].place - middle).head<2>().norm();
      const double slack =
          options_.parked_sigmas * SigmaOf(slot) + options_.parked_slack_per_length * size_.x();
      if (off > 4 * slack) return;
      if (off > slack) ++strays;
    }
    const double seconds = places_.back().seconds - places_.front().seconds;
    const double moved = (path_.back().place - path_.front().place).head<2>().norm();
    if (static_cast<double>(strays) >
            options_.max_parked_outliers * static_cast<double>(tracklet_.size()) ||
        moved > options_.max_parked_speed * seconds + options_.parked_slack_per_length * size_.x())
      return;
    is_parked_ = true;
    std::ranges::fill(path_, PathPoint{middle, Eigen::Vector3d::Zero()});
    std::ranges::fill(headings_, CommonAxis(yaws_));
  }

  // The boxes vote on which end is the front, and so does the direction of travel.
  void ChooseFront() {
    double vote = 0;
    for (std::size_t k = 0; k < yaws_.size(); ++k) {
      const Eigen::Vector2d forward(std::cos(headings_[k]), std::sin(headings_[k]));
      const double speed = clip_.HasPoses() ? forward.dot(path_[k].velocity.head<2>()) : 0;
      vote += yaws_[k].weight *
              (std::cos(yaws_[k].yaw - headings_[k]) + std::clamp(speed / 2, -2.0, 2.0));
    }
    for (double& heading : headings_) heading += vote < 0 ? kPi : 0;
  }

  // A short object's boxes hardly tell its heading. It faces the way that it walks, or last did.
  void FaceTheWay() {
    const auto walks = [&](const PathPoint& point) {
      return point.velocity.head<2>().norm() > options_.max_parked_speed;
    };
    auto walking = std::ranges::find_if(path_, walks);
    if (3 * std::ranges::count_if(path_, walks) < std::ssize(path_)) return;
    for (auto point = path_.begin(); point != path_.end(); ++point) {
      if (walks(*point)) walking = point;
      headings_[point - path_.begin()] = std::atan2(walking->velocity.y(), walking->velocity.x());
    }
  }

  // Beyond the tracklet's ends, the object keeps its velocity.
  TrackState StateAt(std::size_t frame) const {
    const std::size_t k = std::clamp(frame, first_, tracklet_.back().frame) - first_;
    const Eigen::Vector3d place =
        path_[k].place + path_[k].velocity * (clip_.Seconds(frame) - places_[k].seconds);
    const Transform upright_from_world = clip_.WorldFromUpright(frame).inverse();
    return {.box = Moved(LidarBox{place, size_, YawAxes(headings_[k])}, upright_from_world),
            .velocity = upright_from_world.linear() * path_[k].velocity,
            .is_guess = true};
  }

  void MakeVelocitiesRelative(Track& track) const {
    std::vector<PlaceSample> samples;
    samples.reserve(track.states.size());
    for (const TrackState& state : track.states) {
      samples.push_back(
          {clip_.Seconds(track.first_frame + samples.size()), state.box.center, kSmoothedSigma});
    }
    const std::vector<PathPoint> path = SmoothPath(samples, options_.relative_acceleration_sigma);
    for (std::size_t k = 0; k < path.size(); ++k) track.states[k].velocity = path[k].velocity;
  }

  const Clip& clip_;
  const RefinementOptions& options_;
  const Tracklet& tracklet_;
  std::size_t first_;
  std::vector<double> weights_;  // For each slot.
  int class_index_ = 0;
  Eigen::Vector3d size_;
  bool is_parked_ = false;
  // These are in the world, for each frame from the tracklet's first to its last.
  std::vector<YawSample> yaws_;
  std::vector<PlaceSample> places_;
  std::vector<double> headings_;
  std::vector<PathPoint> path_;
};

}  // namespace

Track ShapeTrack(const Clip& clip, const Tracklet& tracklet, Guesses guesses) {
  return Shaper(clip, tracklet).Finish(guesses);
}

}  // namespace frustum::tracking
