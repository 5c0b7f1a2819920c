#include "track/refiner_coding.hpp"

#include <algorithm>
#include <cmath>

#include "core/angles.hpp"
#include "track/smoothing.hpp"

namespace frustum::tracking {
namespace {

// A moving track's corrections are smoothed: by how much their rate changes in a second, and over
// how many seconds its turns are averaged.
constexpr double kShiftAcceleration = 0.5;
constexpr double kTurnWindow = 0.15;

Eigen::RowVectorXf OneHot(int class_index) {
  Eigen::RowVectorXf row = Eigen::RowVectorXf::Zero(kTrackClasses);
  if (class_index >= 0) row[class_index] = 1;
  return row;
}

float Flag(bool is_set) { return is_set ? 1 : 0; }

// Longer tracks than those of training look like the longest of them.
float LogCount(int count) {
  return std::log(static_cast<float>(std::min<int>(count, kMostPooledViews)) + 1) - 2;
}

float Share(int part, int whole) { return static_cast<float>(part) / static_cast<float>(whole); }

Eigen::RowVectorXf EncodeFacts(const TrackSample& track) {
  float speed = 0;
  for (const TrackView& view : track.views) speed += view.velocity.norm();
  speed /= static_cast<float>(track.views.size());
  Eigen::RowVectorXf row(kTrackInputs);
  row << OneHot(track.class_index), (track.size.array().log() * 1.5F - 0.7F).transpose(),
      Flag(track.is_parked), Flag(track.has_poses), LogCount(track.observations),
      LogCount(track.strong_observations), LogCount(track.clip_frames),
      Share(track.observations, track.states), Share(track.strong_observations, track.observations),
      std::log(std::clamp(track.period, 0.05F, 0.5F)) + 2, std::tanh(speed / 3);
  return row;
}

Eigen::RowVectorXf EncodeView(const TrackView& view, const Eigen::Array3f& size) {
  const float range = std::hypot(view.lidar.norm(), 1.0F);
  const Eigen::Array3f unit = 2 * kRefinerUnit * size.sqrt();
  const RelativeBox& seen = view.observed;
  const float has_extent = Flag(view.low != view.high);
  Eigen::RowVectorXf row = Eigen::RowVectorXf::Zero(kViewInputs);
  row.head(17) << view.lidar.transpose() / range, std::log(range) - 3,
      (view.lidar.array() / size.head<2>()).tanh().transpose(),
      view.velocity.array().tanh().transpose(), (view.velocity.array() / 8).tanh().transpose(),
      std::log1p(static_cast<float>(view.points_inside)) / 2 - 2, has_extent,
      has_extent * ((view.high.array() - size / 2) / unit / 2).tanh().transpose(),
      has_extent * ((-view.low.array() - size / 2) / unit / 2).tanh().transpose();
  if (!view.is_observed) return row;
  row.tail(kViewInputs - 17) << OneHot(view.class_index), 1, Flag(view.is_weak), 2 * view.score - 1,
      std::log(1.01F - view.score) / 2, (seen.center.array() / unit).max(-4).min(4).transpose(),
      (5 * (seen.size.array() / size).log()).max(-4).min(4).transpose(), std::cos(seen.yaw),
      std::sin(seen.yaw), std::cos(2 * seen.yaw), std::tanh(3 * std::sin(2 * seen.yaw));
  return row;
}

TrackRows EncodePoints(const TrackView& view, const Eigen::Array3f& size) {
  using enum SamplePoint::Owner;
  if (view.points.empty()) return TrackRows::Zero(1, kViewPointInputs);
  const Eigen::Array3f half = size / 2;
  const Eigen::Array3f reach = half + kGatherMargin;
  const Eigen::Array3f band = (0.25F * size.sqrt()).max(0.1F);
  const Eigen::Vector2f toward = view.lidar.normalized() / reach.head<2>().maxCoeff();
  TrackRows rows(view.points.size(), kViewPointInputs);
  for (Eigen::Index k = 0; k < rows.rows(); ++k) {
    const SamplePoint& point = view.points[k];
    const Eigen::Array3f place = point.Place();
    auto row = rows.row(k);
    row.segment<3>(0) = 1.5F * place / reach;
    row.segment<3>(3) = ((place - half) / band).max(-1).min(1);
    row.segment<3>(6) = ((-place - half) / band).max(-1).min(1);
    row[9] = std::min(place.z() + half.z(), 3.0F) - 1;
    row[10] = 1.5F * toward.dot(place.head<2>().matrix());
    row[11] = Flag(point.owner == kOwn);
    row[12] = Flag(point.owner == kOther);
  }
  return rows;
}

double Sigmoid(double logit) { return 1 / (1 + std::exp(-logit)); }

int ChooseClass(const TrackSample& sample, const Eigen::RowVectorXf& logits) {
  int best = sample.class_index;
  for (const TrackView& view : sample.views) {
    if (best >= 0 && view.class_index >= 0 && logits[view.class_index] > logits[best])
      best = view.class_index;
  }
  return best;
}

}  // namespace

TrackInputs EncodeTrack(const TrackSample& sample) {
  TrackInputs inputs{EncodeFacts(sample), TrackRows(sample.views.size(), kViewInputs)};
  for (const TrackView& view : sample.views) {
    inputs.views.row(std::ssize(inputs.points)) = EncodeView(view, sample.size);
    inputs.points.push_back(EncodePoints(view, sample.size));
    inputs.is_pooled.push_back(view.is_pooled);
  }
  return inputs;
}

Refinement DecodeTrack(const TrackSample& sample, const TrackOutputs& outputs) {
  const Eigen::Array3f unit = kRefinerUnit * sample.size.array().sqrt();
  std::vector<PlaceSample> shifts;
  std::vector<YawSample> turns;
  Eigen::Vector3d mean_shift = Eigen::Vector3d::Zero();
  double weights = 0;
  for (Eigen::Index k = 0; k < outputs.views.rows(); ++k) {
    const auto row = outputs.views.row(k);
    const double seconds = sample.views[k].seconds;
    const double sigma = unit.x() * std::exp(std::clamp(row[ViewOutput::kLogError], -4.0F, 4.0F));
    const Eigen::Vector3d shift =
        (row.segment<3>(ViewOutput::kShift).transpose().array() * unit).cast<double>();
    shifts.push_back({seconds, shift, sigma});
    turns.push_back({seconds, kRefinerUnit * row[ViewOutput::kTurn], 1 / (sigma * sigma)});
    mean_shift += turns.back().weight * shift;
    weights += turns.back().weight;
  }
  const std::vector<PathPoint> path =
      sample.is_parked ? std::vector(shifts.size(), PathPoint{mean_shift / weights, {}})
                       : SmoothPath(shifts, kShiftAcceleration);
  const std::vector<double> yaws = sample.is_parked ? std::vector(turns.size(), CommonAxis(turns))
                                                    : SmoothAxes(turns, kTurnWindow);

  const Eigen::RowVectorXf& track = outputs.track;
  const Eigen::Array3f growth =
      (kRefinerUnit * track.segment<3>(TrackOutput::kSize).array()).max(-1).min(1).exp();
  const double flip = track[TrackOutput::kFlip] > 0 ? kPi : 0;
  Refinement refined{.class_index = ChooseClass(sample, track.tail(kTrackClasses)),
                     .presence = Sigmoid(track[TrackOutput::kPresence]),
                     .soundness = Sigmoid(outputs.soundness)};
  for (std::size_t k = 0; k < path.size(); ++k) {
    refined.boxes.push_back({path[k].place.cast<float>(), sample.size.array() * growth,
                             static_cast<float>(yaws[k] + flip)});
  }
  return refined;
}

}  // namespace frustum::tracking
