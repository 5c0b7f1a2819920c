#include "track/ego_motion.hpp"

#include <algorithm>

#include <Eigen/Cholesky>

namespace frustum::tracking {
namespace {

constexpr std::size_t kMostLandmarks = 40;
constexpr std::size_t kMostAnchors = 8;
constexpr double kMostEgoSpeed = 45;  // Metres a second.

struct Landmark {
  Eigen::Vector2d place;
  int class_index = 0;
};

// x, y and the turn of one frame in the frame before it.
using Step = Eigen::Vector3d;

// The nearest ones first.
std::vector<Landmark> LandmarksOf(const ObservedFrame& frame) {
  std::vector<Landmark> landmarks;
  for (const Observation& one : frame.observations) {
    if (!one.is_weak) landmarks.push_back({one.box.center.head<2>(), one.class_index});
  }
  std::ranges::stable_sort(landmarks, {}, [](const Landmark& one) { return one.place.norm(); });
  landmarks.resize(std::min(landmarks.size(), kMostLandmarks));
  return landmarks;
}

// Finds the step between two frames.
class StepFinder {
 public:
  // `expected` is the step at the last known speed. Without one, any speed is as likely.
  StepFinder(std::span<const Landmark> before, std::span<const Landmark> after, double seconds,
             const std::optional<Step>& expected)
      : before_(before),
        after_(after),
        seconds_(seconds),
        expected_(expected.value_or(Step::Zero())),
        slack_(expected ? Step(0.03, 0.03, 0.002) + seconds * seconds * Step(4, 4, 0.5)
                        : Step(0.03, 0.03, 0.002) + seconds * Step(20, 20, 0.3)) {}

  // Unset if the frames have nothing in common.
  std::optional<Step> Find() const {
    Step best = Refined(expected_, expected_);
    if (2 * Agreement(best) < static_cast<double>(after_.size()) || slack_.x() > 0.5) {
      const Step leap = BestLeap();
      const Step other = Refined(leap, leap);
      if (Merit(other) > Merit(best)) best = other;
    }
    return Agreement(best) > 0.5 ? std::optional(best) : std::nullopt;
  }

 private:
  // Calls `visit(miss, turned, spread)` for each landmark, with its miss from the nearest earlier.
  template <typename Visit>
  void ForEachMiss(const Step& step, double turn_doubt, const Visit& visit) const {
    const Eigen::Matrix2d turn = Eigen::Rotation2Dd(step.z()).toRotationMatrix();
    for (const Landmark& one : after_) {
      const Eigen::Vector2d turned = turn * one.place;
      Eigen::Vector2d miss = Eigen::Vector2d::Constant(1e6);
      for (const Landmark& earlier : before_) {
        const Eigen::Vector2d offset = earlier.place - turned - step.head<2>();
        if (offset.squaredNorm() < miss.squaredNorm()) miss = offset;
      }
      visit(miss, turned, 0.35 + (0.004 + turn_doubt) * one.place.norm());
    }
  }

  // About how many landmarks stand still under this step.
  double Agreement(const Step& step, double turn_doubt = 0) const {
    double sum = 0;
    ForEachMiss(step, turn_doubt, [&](const auto& miss, const auto& /*turned*/, double spread) {
      sum += std::exp(-miss.squaredNorm() / (2 * spread * spread));
    });
    return sum;
  }

  // A sudden change of speed needs a few more landmarks to speak for it.
  double Merit(const Step& step, double turn_doubt = 0) const {
    const double surprise = (step - expected_).cwiseQuotient(slack_).squaredNorm() / 2;
    return Agreement(step, turn_doubt) - std::min(surprise, 2.5);
  }

  // Tries every step that takes a near landmark to an earlier one of its class.
  Step BestLeap() const {
    Step best = expected_;
    double most = -INFINITY;
    const Eigen::Rotation2Dd turn(expected_.z());
    for (const Landmark& anchor : after_.first(std::min(after_.size(), kMostAnchors))) {
      for (const Landmark& earlier : before_) {
        Step leap = expected_;
        leap.head<2>() = earlier.place - turn * anchor.place;
        if (earlier.class_index != anchor.class_index ||
            leap.head<2>().norm() > kMostEgoSpeed * seconds_) {
          continue;
        }
        if (const double merit = Merit(leap, slack_.z() / 2); merit > most) {
          most = merit;
          best = leap;
        }
      }
    }
    return best;
  }

  // Weighted least squares, in which the landmarks that move count less and less.
  Step Refined(Step step, const Step& prior) const {
    for (const double turn_doubt : {slack_.z(), slack_.z() / 2, slack_.z() / 4, 0.0, 0.0}) {
      Eigen::Matrix3d normal = slack_.cwiseAbs2().cwiseInverse().asDiagonal();
      Eigen::Vector3d pull = normal * (prior - step);
      ForEachMiss(step, turn_doubt, [&](const auto& miss, const auto& turned, double spread) {
        const double weight =
            std::exp(-miss.squaredNorm() / (2 * spread * spread)) * 4 / (spread * spread);
        const Eigen::Matrix<double, 2, 3> slope{{1, 0, -turned.y()}, {0, 1, turned.x()}};
        normal += weight * slope.transpose() * slope;
        pull += weight * slope.transpose() * miss;
      });
      step += normal.ldlt().solve(pull);
    }
    return step;
  }

  std::span<const Landmark> before_;
  std::span<const Landmark> after_;
  double seconds_;
  Step expected_;
  Step slack_;  // By how much the step may differ from the expected one.
};

}  // namespace

std::vector<Transform> EstimatePoses(std::span<const ObservedFrame> frames) {
  std::vector<Transform> poses{Transform::Identity()};
  std::optional<Step> rate;
  std::vector<Landmark> before = LandmarksOf(frames[0]);
  for (std::size_t k = 1; k < frames.size(); ++k) {
    const double seconds = frames[k].seconds - frames[k - 1].seconds;
    std::vector<Landmark> after = LandmarksOf(frames[k]);
    const std::optional<Step> expected = rate ? std::optional<Step>(*rate * seconds) : std::nullopt;
    const std::optional<Step> found = StepFinder(before, after, seconds, expected).Find();
    if (found && seconds > 1e-3) rate = *found / seconds;
    const Step step = found.value_or(expected.value_or(Step::Zero()));
    poses.emplace_back(poses.back() * Eigen::Translation3d(step.x(), step.y(), 0) *
                       Eigen::AngleAxisd(step.z(), Eigen::Vector3d::UnitZ()));
    before = std::move(after);
  }
  return poses;
}

}  // namespace frustum::tracking
