#include "track/shaping.hpp"

#include <algorithm>
#include <map>

#include "track/motion_filter.hpp"
#include "track/smoothing.hpp"

namespace frustum::tracking {
namespace {

constexpr double kHalfWeightRange = 20;  // In metres.
constexpr double kLongestWalker = 1.3;   // Likewise.
constexpr double kHeadingSeconds = 0.3;  // Over which headings are averaged.
constexpr double kMostParkedSpeed = 0.6;
// In seconds. In a longer gap, the path of an object that moves is a guess.
constexpr double kLongestBlindFill = 1.5;
constexpr double kParkedReachSeconds = 10;
constexpr double kMovingReachSeconds = 0.55;

class Shaper {
 public:
  Shaper(const Stretch& stretch, const Chain& chain)
      : stretch_(stretch), chain_(chain), first_(chain.front().frame) {
    for (const Link link : chain) {
      // The best views are the near ones that the detector is sure of.
      const Observation& one = stretch.At(link);
      weights_.push_back(std::pow(std::max(one.score, 0.01), 3) /
                         (1 + one.box.center.squaredNorm() / std::pow(kHalfWeightRange, 2)));
    }
    ChooseClassAndSize();
    FindPath();
    if (stretch.HasPoses()) SettleIfParked();
    ChooseFront();
    if (stretch.HasPoses() && size_.x() < kLongestWalker) FaceTheWay();
  }

  Track Finish(const TrackerOptions& options) const {
    std::size_t first = first_;
    std::size_t last = chain_.back().frame;
    const double start = stretch_.Seconds(first);
    const double end = stretch_.Seconds(last);
    const double reach = options.guesses_beyond_ends ? Reach(end - start) : -1;
    while (first > 0 && start - stretch_.Seconds(first - 1) <= reach) --first;
    while (last + 1 < stretch_.Size() && stretch_.Seconds(last + 1) - end <= reach) ++last;

    Track track{.class_index = class_index_, .first_frame = first};
    for (std::size_t frame = first; frame <= last; ++frame) track.states.push_back(StateAt(frame));
    for (std::size_t k = 0; k < chain_.size(); ++k) {
      const Link link = chain_[k];
      track.score += stretch_.At(link).score / static_cast<double>(chain_.size());
      track.states[link.frame - first].observation = link.index;
      const std::size_t before = chain_[k > 0 ? k - 1 : 0].frame;
      const bool is_long =
          stretch_.Seconds(link.frame) - stretch_.Seconds(before) > kLongestBlindFill &&
          !is_parked_;
      for (std::size_t frame = before + 1; frame <= link.frame; ++frame) {
        track.states[frame - first].is_guess = is_long && frame < link.frame;
      }
    }
    track.states[first_ - first].is_guess = false;
    if (!stretch_.HasPoses()) MakeVelocitiesRelative(track);
    return track;
  }

 private:
  // How long before and after its observations the object is looked for.
  double Reach(double seen_for) const {
    return std::min(4 * seen_for, is_parked_ ? kParkedReachSeconds : kMovingReachSeconds);
  }

  void ChooseClassAndSize() {
    std::map<int, double> votes;
    for (std::size_t k = 0; k < chain_.size(); ++k)
      votes[stretch_.At(chain_[k]).class_index] += weights_[k];
    class_index_ =
        std::ranges::max_element(votes, {}, [](auto vote) { return vote.second; })->first;
    for (int axis = 0; axis < 3; ++axis) {
      std::vector<std::pair<double, double>> sizes;
      for (std::size_t k = 0; k < chain_.size(); ++k) {
        const Observation& one = stretch_.At(chain_[k]);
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
  Eigen::Vector3d AnchoredCenter(Link link, double axis) const {
    const LevelBox& box = stretch_.InWorld(link);
    if (std::abs(std::remainder(box.yaw - axis, kPi)) > kPi / 6) return box.center;
    const Eigen::Matrix3d axes = box.Axes();
    Eigen::Array3d side =
        axes.transpose() * (stretch_.WorldFromLevel(link.frame).translation() - box.center);
    side = (side / box.size.array()).max(-1).min(1);
    side.z() = 0;
    return box.center + axes * (side * (box.size - size_).array() / 2).matrix();
  }

  void FindPath() {
    for (std::size_t frame = first_; frame <= chain_.back().frame; ++frame) {
      yaws_.push_back({stretch_.Seconds(frame)});
      places_.push_back({stretch_.Seconds(frame)});
    }
    for (std::size_t k = 0; k < chain_.size(); ++k) {
      YawSample& sample = yaws_[chain_[k].frame - first_];
      sample.yaw = stretch_.InWorld(chain_[k]).yaw;
      sample.weight = weights_[k];
    }
    headings_ = SmoothAxes(yaws_, kHeadingSeconds);
    for (const Link link : chain_) {
      PlaceSample& sample = places_[link.frame - first_];
      sample.place = AnchoredCenter(link, headings_[link.frame - first_]);
      sample.deviation = 0.5 * DeviationOf(stretch_.At(link));
    }
    path_ = SmoothPath(places_, stretch_.HasPoses() ? 1 : 1.5);
  }

  // An object is parked if most of its boxes are in one place, and they drift in no direction.
  void SettleIfParked() {
    Eigen::Vector3d middle = Eigen::Vector3d::Zero();
    double total = 0;
    for (std::size_t k = 0; k < chain_.size(); ++k) {
      middle += weights_[k] * path_[chain_[k].frame - first_].place;
      total += weights_[k];
    }
    middle /= total;
    std::size_t strays = 0;
    for (const Link link : chain_) {
      const double off = (path_[link.frame - first_].place - middle).head<2>().norm();
      const double slack = 1.5 * DeviationOf(stretch_.At(link)) + 0.05 * size_.x();
      if (off > 4 * slack) return;
      if (off > slack) ++strays;
    }
    const double seconds = places_.back().seconds - places_.front().seconds;
    const double moved = (path_.back().place - path_.front().place).head<2>().norm();
    if (static_cast<double>(strays) > 0.2 * static_cast<double>(chain_.size()) ||
        moved > kMostParkedSpeed * seconds + 0.05 * size_.x())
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
      const double speed = stretch_.HasPoses() ? forward.dot(path_[k].velocity.head<2>()) : 0;
      vote += yaws_[k].weight *
              (std::cos(yaws_[k].yaw - headings_[k]) + std::clamp(speed / 2, -2.0, 2.0));
    }
    for (double& heading : headings_) heading += vote < 0 ? kPi : 0;
  }

  // A short object's boxes hardly tell its heading. It faces the way that it walks, or last did.
  void FaceTheWay() {
    const auto walks = [](const PathPoint& point) {
      return point.velocity.head<2>().norm() > kMostParkedSpeed;
    };
    auto walking = std::ranges::find_if(path_, walks);
    if (3 * std::ranges::count_if(path_, walks) < std::ssize(path_)) return;
    for (auto point = path_.begin(); point != path_.end(); ++point) {
      if (walks(*point)) walking = point;
      headings_[point - path_.begin()] = std::atan2(walking->velocity.y(), walking->velocity.x());
    }
  }

  // Beyond the chain's ends, the object keeps its velocity.
  TrackState StateAt(std::size_t frame) const {
    const std::size_t k = std::clamp(frame, first_, chain_.back().frame) - first_;
    const Eigen::Vector3d place =
        path_[k].place + path_[k].velocity * (stretch_.Seconds(frame) - places_[k].seconds);
    const Transform level_from_world = stretch_.WorldFromLevel(frame).inverse();
    return {.box = LevelBox{place, size_, headings_[k]}.Moved(level_from_world),
            .velocity = level_from_world.linear() * path_[k].velocity,
            .is_guess = true};
  }

  void MakeVelocitiesRelative(Track& track) const {
    std::vector<PlaceSample> samples;
    samples.reserve(track.states.size());
    for (const TrackState& state : track.states) {
      samples.push_back(
          {stretch_.Seconds(track.first_frame + samples.size()), state.box.center, 0.1});
    }
    const std::vector<PathPoint> path = SmoothPath(samples, 3);
    for (std::size_t k = 0; k < path.size(); ++k) track.states[k].velocity = path[k].velocity;
  }

  const Stretch& stretch_;
  const Chain& chain_;
  std::size_t first_;
  std::vector<double> weights_;  // For each link.
  int class_index_ = 0;
  Eigen::Vector3d size_;
  bool is_parked_ = false;
  // These are in the world, for each frame from the chain's first to its last.
  std::vector<YawSample> yaws_;
  std::vector<PlaceSample> places_;
  std::vector<double> headings_;
  std::vector<PathPoint> path_;
};

}  // namespace

Track ShapeTrack(const Stretch& stretch, const Chain& chain, const TrackerOptions& options) {
  return Shaper(stretch, chain).Finish(options);
}

}  // namespace frustum::tracking
