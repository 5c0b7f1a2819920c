#include "track/smoothing.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/LU>

#include "core/angles.hpp"

namespace frustum::tracking {
namespace {

// The variances of the prior, for the place and the velocity. They are wide enough to say nothing.
constexpr double kPlacePriorVariance = 1e4;
constexpr double kVelocityPriorVariance = 400;
// A yaw whose squared error is this large, about 8 degrees, counts half.
constexpr double kYawOutlierScale = 0.02;
constexpr double kWindowSigmas = 2.5;  // Where a Gaussian window is cut off.

// Rauch, Tung and Striebel's smoother. The three axes share one covariance.
std::vector<PathPoint> SmoothOnce(std::span<const PlaceSample> samples,
                                  std::span<const double> variances, double acceleration_sigma) {
  using State = Eigen::Matrix<double, 2, 3>;  // The place above the velocity.
  std::vector<State> states(samples.size());
  std::vector<Eigen::Matrix2d> motions(samples.size());
  std::vector<Eigen::Matrix2d> gains(samples.size());
  State state = State::Zero();
  state.row(0) = samples[0].place.value_or(Eigen::Vector3d::Zero());
  Eigen::Matrix2d covariance =
      Eigen::Vector2d(kPlacePriorVariance, kVelocityPriorVariance).asDiagonal();
  for (std::size_t k = 0; k < samples.size(); ++k) {
    if (k > 0) {
      const double step = samples[k].seconds - samples[k - 1].seconds;
      const Eigen::Matrix2d noise{{step * step / 3, step / 2}, {step / 2, 1}};
      motions[k] << 1, step, 0, 1;
      const Eigen::Matrix2d cross = covariance * motions[k].transpose();
      covariance = motions[k] * cross + acceleration_sigma * acceleration_sigma * step * noise;
      gains[k] = cross * covariance.inverse();
      state = motions[k] * state;
    }
    if (const std::optional<Eigen::Vector3d>& place = samples[k].place) {
      const Eigen::Vector2d gain = covariance.col(0) / (covariance(0, 0) + variances[k]);
      state += (gain * (place->transpose() - state.row(0))).eval();
      covariance -= (gain * covariance.row(0)).eval();
    }
    states[k] = state;
  }
  std::vector<PathPoint> path(samples.size());
  for (std::size_t k = samples.size(); k-- > 0;) {
    if (k + 1 < samples.size()) {
      states[k] += (gains[k + 1] * (states[k + 1] - motions[k + 1] * states[k])).eval();
    }
    path[k] = {states[k].row(0), states[k].row(1)};
  }
  return path;
}

// `weight_of(sample)` is each one's say. Those that lie across the others then lose theirs.
template <typename WeightOf>
double MeanAxis(std::span<const YawSample> samples, const WeightOf& weight_of) {
  Eigen::Vector2d sum = Eigen::Vector2d::Zero();
  for (const YawSample& one : samples) {
    sum += weight_of(one) * Eigen::Vector2d(std::cos(2 * one.yaw), std::sin(2 * one.yaw));
  }
  double axis = std::atan2(sum.y(), sum.x()) / 2;
  for (int round = 0; round < 2; ++round) {
    double pull = 0;
    double total = 1e-300;
    for (const YawSample& one : samples) {
      const double off = std::remainder(one.yaw - axis, kPi);
      const double weight = weight_of(one) / (1 + off * off / kYawOutlierScale);
      pull += weight * off;
      total += weight;
    }
    axis += pull / total;
  }
  return axis;
}

}  // namespace

std::vector<PathPoint> SmoothPath(std::span<const PlaceSample> samples, double acceleration_sigma) {
  std::vector<double> variances(samples.size());
  std::vector<PathPoint> path;
  for (int round = 0; round < 3; ++round) {
    for (std::size_t k = 0; k < samples.size(); ++k) {
      const auto& [seconds, place, sigma] = samples[k];
      const double residual = place && round > 0 ? (*place - path[k].place).squaredNorm() : 0;
      variances[k] = sigma * sigma + 0.5 * residual;
    }
    path = SmoothOnce(samples, variances, acceleration_sigma);
  }
  return path;
}

double CommonAxis(std::span<const YawSample> samples) {
  return MeanAxis(samples, [](const YawSample& one) { return one.weight; });
}

std::vector<double> SmoothAxes(std::span<const YawSample> samples, double seconds) {
  constexpr std::size_t kMostNeighbours = 20;
  std::vector<double> axes(samples.size());
  std::size_t last = 0;
  for (std::size_t k = 0; k < samples.size(); ++k) {
    const double now = samples[k].seconds;
    if (samples[k].weight == 0) continue;
    std::size_t first = k;
    std::size_t end = k + 1;
    while (first > 0 && k - first < kMostNeighbours &&
           now - samples[first - 1].seconds < kWindowSigmas * seconds)
      --first;
    while (end < samples.size() && end - k <= kMostNeighbours &&
           samples[end].seconds - now < kWindowSigmas * seconds)
      ++end;
    axes[k] = MeanAxis(samples.subspan(first, end - first), [&](const YawSample& one) {
      const double apart = (one.seconds - now) / seconds;
      return one.weight * std::exp(-apart * apart / 2);
    });
    if (k > 0) axes[k] = axes[last] + std::remainder(axes[k] - axes[last], kPi);
    for (std::size_t between = last + 1; between < k; ++between) {
      const double share = (samples[between].seconds - samples[last].seconds) /
                           std::max(now - samples[last].seconds, 1e-9);
      axes[between] = std::lerp(axes[last], axes[k], share);
    }
    last = k;
  }
  return axes;
}

}  // namespace frustum::tracking
