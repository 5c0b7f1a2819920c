#include "track/motion_filter.hpp"

#include <algorithm>

#include <Eigen/LU>

namespace frustum::tracking {
namespace {

constexpr double kOtherClassCost = 1.5;

// What a chain and an observation gain if one camera gives them the same id, and lose if it gives
// them different ones.
constexpr double kCameraIdBonus = 8;
constexpr double kCameraIdPenalty = 3;

Eigen::Vector2d AxisOf(double yaw) { return {std::cos(2 * yaw), std::sin(2 * yaw)}; }

// A box is less sure along its length, whose far end the LiDAR seldom sees.
Eigen::Matrix2d NoiseOf(const Observation& observation, double yaw) {
  const double deviation = DeviationOf(observation);
  const Eigen::Vector2d forward(std::cos(yaw), std::sin(yaw));
  const double along = 0.07 * observation.box.size.x();
  return deviation * deviation * Eigen::Matrix2d::Identity() +
         along * along * forward * forward.transpose();
}

// A vehicle seldom reverses fast. This tells a queue's motion from the opposite one, in which each
// car takes the place of the one behind it.
double ReversingCost(const Stretch& stretch, Link a, Link b) {
  const LevelBox& from = stretch.InWorld(a);
  const LevelBox& to = stretch.InWorld(b);
  const double seconds = stretch.Seconds(b.frame) - stretch.Seconds(a.frame);
  if (std::abs(seconds) < 1e-3) return 0;
  const Eigen::Vector2d velocity = (to.center - from.center).head<2>() / seconds;
  const auto ahead = [&](double yaw) {
    return velocity.dot(Eigen::Vector2d(std::cos(yaw), std::sin(yaw)));
  };
  return std::clamp(-std::max(ahead(from.yaw), ahead(to.yaw)) / 4 - 1.5, 0.0, 3.0);
}

double CameraIdCost(const Observation& earlier, const Observation& later) {
  double cost = 0;
  for (const auto& [camera, id] : earlier.camera_ids) {
    for (const auto& [other_camera, other_id] : later.camera_ids) {
      if (camera != other_camera) continue;
      if (id == other_id) return -kCameraIdBonus;
      cost = kCameraIdPenalty;
    }
  }
  return cost;
}

}  // namespace

double DeviationOf(const Observation& observation) {
  const LevelBox& box = observation.box;
  return (0.1 + 0.05 * box.size.y() + 0.003 * box.center.norm()) *
         (1 + 0.6 * (1 - observation.score));
}

MotionFilter::MotionFilter(const Stretch& stretch, Link first)
    : stretch_(&stretch),
      last_(first),
      frame_(first.frame),
      state_(stretch.InWorld(first).center.x(), stretch.InWorld(first).center.y(), 0, 0),
      covariance_(Eigen::Matrix4d::Zero()),
      size_(stretch.At(first).box.size),
      axis_(AxisOf(stretch.InWorld(first).yaw)),
      height_(stretch.InWorld(first).center.z()),
      class_index_(stretch.At(first).class_index) {
  // A class may have any name, so only the length tells a walker from a vehicle.
  const double speed = std::clamp(3 * size_.x(), 2.5, 12.0);
  covariance_.topLeftCorner<2, 2>() = NoiseOf(stretch.At(first), stretch.InWorld(first).yaw);
  covariance_.bottomRightCorner<2, 2>() = Spread(speed, stretch.HasPoses() ? 3 : 4);
}

Eigen::Matrix2d MotionFilter::Spread(double along, double across) const {
  const Eigen::Matrix2d mirror{{axis_.x(), axis_.y()}, {axis_.y(), -axis_.x()}};
  return ((along * along + across * across) * Eigen::Matrix2d::Identity() +
          (along * along - across * across) * mirror) /
         2;
}

MotionFilter MotionFilter::At(std::size_t frame) const {
  MotionFilter moved = *this;
  const double step = stretch_->Seconds(frame) - stretch_->Seconds(frame_);
  Eigen::Matrix4d motion = Eigen::Matrix4d::Identity();
  motion(0, 2) = motion(1, 3) = step;
  // By how much the velocity changes in a second. A fast object swerves more.
  const double drift = (stretch_->HasPoses() ? 0 : 1) + std::min(0.5 + 0.25 * size_.x(), 1.5);
  const double speed = state_.tail<2>().norm();
  const Eigen::Matrix2d change =
      std::abs(step) * Spread(drift + 0.1 * speed, drift / 2 + 0.15 * std::min(speed, 10.0));
  Eigen::Matrix4d noise;
  noise << change * step * step / 3, change * step / 2, change * step / 2, change;
  moved.frame_ = frame;
  moved.state_ = motion * state_;
  moved.covariance_ = motion * covariance_ * motion.transpose() + noise;
  return moved;
}

void MotionFilter::Add(Link link) {
  *this = At(link.frame);
  const Observation& seen = stretch_->At(link);
  const LevelBox& box = stretch_->InWorld(link);
  const Eigen::Vector2d miss = box.center.head<2>() - Place();
  const Eigen::Matrix2d doubt = covariance_.topLeftCorner<2, 2>();
  Eigen::Matrix2d noise = NoiseOf(seen, box.yaw);
  // A box that is far off pulls no harder than one that is two deviations off.
  noise *= std::max(1.0, miss.dot((doubt + noise).inverse() * miss) / 4);
  const Eigen::Matrix<double, 4, 2> gain = covariance_.leftCols<2>() * (doubt + noise).inverse();
  state_ += gain * miss;
  covariance_ -= (gain * covariance_.topRows<2>()).eval();

  const double share = seen.is_weak ? 0.1 : 0.3;
  size_ += share * (box.size - size_);
  axis_ += share * (AxisOf(box.yaw) - axis_);
  height_ += 2 * share * (box.center.z() - height_);
  class_lead_ = std::min(class_lead_ + (seen.class_index == class_index_ ? 1 : -1), 5);
  if (class_lead_ == 0) {
    class_index_ = seen.class_index;
    class_lead_ = 1;
  }
  last_ = link;
}

double MotionFilter::LookCost(int class_index, const Eigen::Vector3d& size, double height) const {
  const double unlike = (size.array() / size_.array()).log().square().sum();
  // The road climbs, and the vehicle pitches.
  const double slack = 0.5 + 0.01 * stretch_->At(last_).box.center.norm() +
                       0.1 * (Place() - stretch_->InWorld(last_).center.head<2>()).norm();
  const double rise = (height - height_) / slack;
  return (class_index == class_index_ ? 0 : kOtherClassCost) + 2 * unlike + rise * rise / 2;
}

double MotionFilter::LookCost(const MotionFilter& other) const {
  return LookCost(other.class_index_, other.size_, other.height_) +
         CameraIdCost(stretch_->At(last_), stretch_->At(other.last_));
}

double MotionFilter::CostOf(Link link) const {
  const LevelBox& box = stretch_->InWorld(link);
  const Eigen::Vector2d miss = box.center.head<2>() - Place();
  const Eigen::Matrix2d doubt = covariance_.topLeftCorner<2, 2>();
  if (miss.squaredNorm() > 25 * (doubt.trace() + 1)) return INFINITY;
  const Observation& seen = stretch_->At(link);
  const Eigen::Matrix2d spread = doubt + NoiseOf(seen, box.yaw);
  return (miss.dot(spread.inverse() * miss) + std::log(spread.determinant())) / 2 +
         LookCost(seen.class_index, box.size, box.center.z()) +
         ReversingCost(*stretch_, last_, link) + CameraIdCost(stretch_->At(last_), seen);
}

double MotionFilter::CostOf(const MotionFilter& other) const {
  const Eigen::Vector4d miss = other.state_ - state_;
  const Eigen::Matrix4d spread = covariance_ + other.covariance_;
  return (miss.dot(spread.inverse() * miss) + std::log(spread.determinant())) / 2 +
         LookCost(other) + ReversingCost(*stretch_, last_, other.last_);
}

bool MotionFilter::IsAtRest() const {
  return stretch_->HasPoses() && state_.tail<2>().norm() < 1 &&
         covariance_.bottomRightCorner<2, 2>().trace() < 6;
}

}  // namespace frustum::tracking
