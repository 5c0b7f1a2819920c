#include "track/motion_filter.hpp"

#include <algorithm>

#include <Eigen/LU>

namespace frustum::tracking {
namespace {

// No gate reaches an observation that is this many sigmas off, so its cost is not worked out.
constexpr double kFarSigmas = 5;

Eigen::Vector2d ForwardOf(const LidarBox& box) { return box.axes.col(0).head<2>(); }

// The direction of twice the yaw, which is the same for a box that is turned around.
Eigen::Vector2d AxisOf(const LidarBox& box) {
  const Eigen::Vector2d forward = ForwardOf(box);
  return {forward.x() * forward.x() - forward.y() * forward.y(), 2 * forward.x() * forward.y()};
}

template <typename Vector, typename Matrix>
double NegativeLogLikelihood(const Vector& innovation, const Matrix& covariance) {
  return (innovation.dot(covariance.inverse() * innovation) + std::log(covariance.determinant())) /
         2;
}

}  // namespace

double CenterSigma(const Observation& observation, const MotionOptions& options) {
  const LidarBox& box = observation.box;
  return (options.center_sigma + options.center_sigma_per_width * box.size.y() +
          options.center_sigma_per_range * box.center.norm()) *
         (1 + options.low_score_noise * (1 - observation.score));
}

MotionFilter::MotionFilter(const Clip& clip, Slot first)
    : clip_(&clip),
      last_(first),
      frame_(first.frame),
      state_(clip.InWorld(first).center.x(), clip.InWorld(first).center.y(), 0, 0),
      covariance_(Eigen::Matrix4d::Zero()),
      size_(clip.At(first).box.size),
      axis_(AxisOf(clip.InWorld(first))),
      height_(clip.InWorld(first).center.z()),
      class_index_(clip.At(first).class_index) {
  const MotionOptions& options = clip.Options().motion;
  covariance_.topLeftCorner<2, 2>() = NoiseOf(first);
  covariance_.bottomRightCorner<2, 2>() =
      Spread(std::clamp(options.speed_sigma_per_length * size_.x(), options.min_speed_sigma,
                        options.max_speed_sigma),
             options.side_speed_sigma + (clip.HasPoses() ? 0 : options.estimated_pose_sigma));
}

Eigen::Matrix2d MotionFilter::NoiseOf(Slot slot) const {
  const MotionOptions& options = clip_->Options().motion;
  const double sigma = CenterSigma(clip_->At(slot), options);
  const LidarBox& box = clip_->InWorld(slot);
  const Eigen::Vector2d along = options.along_sigma_per_length * box.size.x() * ForwardOf(box);
  return sigma * sigma * Eigen::Matrix2d::Identity() + along * along.transpose();
}

Eigen::Matrix2d MotionFilter::Spread(double along, double across) const {
  const Eigen::Matrix2d mirror{{axis_.x(), axis_.y()}, {axis_.y(), -axis_.x()}};
  return ((along * along + across * across) * Eigen::Matrix2d::Identity() +
          (along * along - across * across) * mirror) /
         2;
}

MotionFilter MotionFilter::At(std::size_t frame) const {
  const MotionOptions& options = clip_->Options().motion;
  MotionFilter moved = *this;
  const double step = clip_->Seconds(frame) - clip_->Seconds(frame_);
  Eigen::Matrix4d transition = Eigen::Matrix4d::Identity();
  transition(0, 2) = transition(1, 3) = step;
  const double sigma =
      (clip_->HasPoses() ? 0 : options.estimated_pose_sigma) +
      std::min(options.acceleration_sigma + options.acceleration_sigma_per_length * size_.x(),
               options.max_acceleration_sigma);
  const double speed = Velocity().norm();
  const Eigen::Matrix2d change =
      std::abs(step) *
      Spread(sigma + options.acceleration_per_speed * speed,
             sigma / 2 + options.swerve_per_speed * std::min(speed, options.max_swerve_speed));
  Eigen::Matrix4d process_noise;
  process_noise << change * step * step / 3, change * step / 2, change * step / 2, change;
  moved.frame_ = frame;
  moved.state_ = transition * state_;
  moved.covariance_ = transition * covariance_ * transition.transpose() + process_noise;
  return moved;
}

void MotionFilter::Add(Slot slot) {
  const MotionOptions& options = clip_->Options().motion;
  *this = At(slot.frame);
  const Observation& seen = clip_->At(slot);
  const LidarBox& box = clip_->InWorld(slot);
  const Eigen::Vector2d innovation = box.center.head<2>() - Place();
  const Eigen::Matrix2d prior = covariance_.topLeftCorner<2, 2>();
  Eigen::Matrix2d noise = NoiseOf(slot);
  noise *= std::max(1.0, innovation.dot((prior + noise).inverse() * innovation) /
                             std::pow(options.max_innovation_sigmas, 2));
  const Eigen::Matrix<double, 4, 2> gain = covariance_.leftCols<2>() * (prior + noise).inverse();
  state_ += gain * innovation;
  covariance_ -= (gain * covariance_.topRows<2>()).eval();

  const double share = seen.is_weak ? options.weak_shape_gain : options.shape_gain;
  size_ += share * (box.size - size_);
  axis_ += share * (AxisOf(box) - axis_);
  height_ += 2 * share * (box.center.z() - height_);
  class_lead_ =
      std::min(class_lead_ + (seen.class_index == class_index_ ? 1 : -1), options.max_class_lead);
  if (class_lead_ == 0) {
    class_index_ = seen.class_index;
    class_lead_ = 1;
  }
  last_ = slot;
}

double MotionFilter::ReversingCost(Slot next) const {
  const AssociationOptions& options = clip_->Options().association;
  const LidarBox& from = clip_->InWorld(last_);
  const LidarBox& to = clip_->InWorld(next);
  const double seconds = clip_->Seconds(next.frame) - clip_->Seconds(last_.frame);
  if (std::abs(seconds) < 1e-3) return 0;
  const Eigen::Vector2d velocity = (to.center - from.center).head<2>() / seconds;
  const double reversing = -std::max(velocity.dot(ForwardOf(from)), velocity.dot(ForwardOf(to)));
  return std::clamp((reversing - options.free_reversing_speed) * options.reversing_cost_per_speed,
                    0.0, options.max_reversing_cost);
}

double MotionFilter::CameraIdCost(Slot next) const {
  double cost = 0;
  for (const auto& [camera, id] : clip_->At(last_).camera_ids) {
    for (const auto& [other_camera, other_id] : clip_->At(next).camera_ids) {
      if (camera != other_camera) continue;
      if (id == other_id) return -clip_->Options().association.same_id_bonus;
      cost = clip_->Options().association.other_id_cost;
    }
  }
  return cost;
}

double MotionFilter::AppearanceCost(int class_index, const Eigen::Vector3d& size,
                                    double height) const {
  const AssociationOptions& options = clip_->Options().association;
  const double sigma =
      options.height_sigma + options.height_sigma_per_range * clip_->At(last_).box.center.norm() +
      options.height_sigma_per_travel * (Place() - clip_->InWorld(last_).center.head<2>()).norm();
  const double rise = (height - height_) / sigma;
  return (class_index == class_index_ ? 0 : options.class_cost) +
         options.size_cost * (size.array() / size_.array()).log().square().sum() + rise * rise / 2;
}

double MotionFilter::AppearanceCost(const MotionFilter& other) const {
  return AppearanceCost(other.class_index_, other.size_, other.height_) + CameraIdCost(other.last_);
}

double MotionFilter::CostOf(Slot slot) const {
  const LidarBox& box = clip_->InWorld(slot);
  const Eigen::Vector2d innovation = box.center.head<2>() - Place();
  const Eigen::Matrix2d prior = covariance_.topLeftCorner<2, 2>();
  if (innovation.squaredNorm() > kFarSigmas * kFarSigmas * (prior.trace() + 1)) return INFINITY;
  return NegativeLogLikelihood(innovation, (prior + NoiseOf(slot)).eval()) +
         AppearanceCost(clip_->At(slot).class_index, box.size, box.center.z()) +
         ReversingCost(slot) + CameraIdCost(slot);
}

double MotionFilter::CostOf(const MotionFilter& other) const {
  return NegativeLogLikelihood((other.state_ - state_).eval(),
                               (covariance_ + other.covariance_).eval()) +
         AppearanceCost(other) + ReversingCost(other.last_);
}

bool MotionFilter::IsAtRest() const {
  const MotionOptions& options = clip_->Options().motion;
  return clip_->HasPoses() && Velocity().norm() < options.max_rest_speed &&
         covariance_.bottomRightCorner<2, 2>().trace() < options.max_rest_variance;
}

}  // namespace frustum::tracking
