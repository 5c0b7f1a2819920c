#include "track/ego_motion.hpp"

#include <algorithm>

#include <Eigen/Cholesky>

namespace frustum::tracking {
namespace {

using Landmark = EgoMotion::Landmark;

// x, y and the turn of one frame in the frame before it.
using Step = Eigen::Vector3d;

// The nearest ones first.
std::vector<Landmark> LandmarksOf(const ObservedFrame& frame, std::size_t most) {
  std::vector<Landmark> landmarks;
  for (const Observation& one : frame.observations) {
    if (!one.is_weak) landmarks.push_back({one.box.center.head<2>(), one.class_index});
  }
  std::ranges::stable_sort(landmarks, {}, [](const Landmark& one) { return one.place.norm(); });
  landmarks.resize(std::min(landmarks.size(), most));
  return landmarks;
}

// Finds the step between two frames.
class StepFinder {
 public:
  // `expected` is the step at the last known speed. Without one, any speed is as likely.
  StepFinder(std::span<const Landmark> before, std::span<const Landmark> after, double seconds,
             const std::optional<Step>& expected, const EgoMotionOptions& options)
      : options_(options),
        before_(before),
        after_(after),
        seconds_(seconds),
        expected_(expected.value_or(Step::Zero())),
        sigma_(options.shift_sigma, options.shift_sigma, options.turn_sigma) {
    const double shift = expected ? seconds * options.acceleration_sigma : options.speed_sigma;
    const double turn =
        expected ? seconds * options.turn_acceleration_sigma : options.turn_rate_sigma;
    sigma_ += seconds * Step(shift, shift, turn);
  }

  // Unset if the frames have nothing in common.
  std::optional<Step> Find() const {
    Step best = Refined(expected_, expected_);
    if (2 * Inliers(best) < static_cast<double>(after_.size()) || sigma_.x() > 0.5) {
      const Step leap = BestLeap();
      const Step other = Refined(leap, leap);
      if (LogPosterior(other) > LogPosterior(best)) best = other;
    }
    return Inliers(best) > 0.5 ? std::optional(best) : std::nullopt;
  }

 private:
  // Calls `visit(residual, turned, kernel)` for each landmark, with its residual from the nearest
  // earlier.
  template <typename Visit>
  void ForEachResidual(const Step& step, double turn_sigma, const Visit& visit) const {
    const Eigen::Matrix2d turn = Eigen::Rotation2Dd(step.z()).toRotationMatrix();
    for (const Landmark& one : after_) {
      const Eigen::Vector2d turned = turn * one.place;
      Eigen::Vector2d residual = Eigen::Vector2d::Constant(1e6);
      for (const Landmark& earlier : before_) {
        const Eigen::Vector2d offset = earlier.place - turned - step.head<2>();
        if (offset.squaredNorm() < residual.squaredNorm()) residual = offset;
      }
      visit(residual, turned,
            options_.inlier_sigma +
                (options_.inlier_sigma_per_range + turn_sigma) * one.place.norm());
    }
  }

  // About how many landmarks stand still under this step.
  double Inliers(const Step& step, double turn_sigma = 0) const {
    double sum = 0;
    ForEachResidual(step, turn_sigma,
                    [&](const auto& residual, const auto& /*turned*/, double kernel) {
                      sum += std::exp(-residual.squaredNorm() / (2 * kernel * kernel));
                    });
    return sum;
  }

  // A sudden change of speed needs a few more landmarks to speak for it.
  double LogPosterior(const Step& step, double turn_sigma = 0) const {
    const double prior_cost = (step - expected_).cwiseQuotient(sigma_).squaredNorm() / 2;
    return Inliers(step, turn_sigma) - std::min(prior_cost, options_.max_prior_cost);
  }

  // Tries every step that takes a near landmark to an earlier one of its class.
  Step BestLeap() const {
    Step best = expected_;
    double most = -INFINITY;
    const Eigen::Rotation2Dd turn(expected_.z());
    for (const Landmark& anchor :
         after_.first(std::min<std::size_t>(after_.size(), options_.max_anchors))) {
      for (const Landmark& earlier : before_) {
        Step leap = expected_;
        leap.head<2>() = earlier.place - turn * anchor.place;
        if (earlier.class_index != anchor.class_index ||
            leap.head<2>().norm() > options_.max_speed * seconds_) {
          continue;
        }
        if (const double posterior = LogPosterior(leap, sigma_.z() / 2); posterior > most) {
          most = posterior;
          best = leap;
        }
      }
    }
    return best;
  }

  // Weighted least squares, in which the landmarks that move count less and less.
  Step Refined(Step step, const Step& prior) const {
    for (const double turn_sigma : {sigma_.z(), sigma_.z() / 2, sigma_.z() / 4, 0.0, 0.0}) {
      Eigen::Matrix3d hessian = sigma_.cwiseAbs2().cwiseInverse().asDiagonal();
      Eigen::Vector3d gradient = hessian * (prior - step);
      ForEachResidual(
          step, turn_sigma, [&](const auto& residual, const auto& turned, double kernel) {
            const double weight =
                std::exp(-residual.squaredNorm() / (2 * kernel * kernel)) * 4 / (kernel * kernel);
            const Eigen::Matrix<double, 2, 3> jacobian{{1, 0, -turned.y()}, {0, 1, turned.x()}};
            hessian += weight * jacobian.transpose() * jacobian;
            gradient += weight * jacobian.transpose() * residual;
          });
      step += hessian.ldlt().solve(gradient);
    }
    return step;
  }

  const EgoMotionOptions& options_;
  std::span<const Landmark> before_;
  std::span<const Landmark> after_;
  double seconds_;
  Step expected_;
  Step sigma_;  // Of the step around the expected one.
};

}  // namespace

Transform EgoMotion::Update(const ObservedFrame& frame) {
  const std::vector<Landmark> before =
      std::exchange(landmarks_, LandmarksOf(frame, options_.max_landmarks));
  const std::optional<double> earlier = std::exchange(seconds_, frame.seconds);
  if (!earlier) return pose_;
  const double seconds = frame.seconds - *earlier;
  const std::optional<Step> expected = rate_ ? std::optional<Step>(*rate_ * seconds) : std::nullopt;
  const std::optional<Step> found =
      StepFinder(before, landmarks_, seconds, expected, options_).Find();
  if (found && seconds > 1e-3) rate_ = *found / seconds;
  const Step step = found.value_or(expected.value_or(Step::Zero()));
  return pose_ = pose_ * Eigen::Translation3d(step.x(), step.y(), 0) *
                 Eigen::AngleAxisd(step.z(), Eigen::Vector3d::UnitZ());
}

}  // namespace frustum::tracking
