#include "engine/pillars/votes.hpp"

#include <algorithm>
#include <cmath>

#include "core/frames.hpp"
#include "core/upright.hpp"
#include "geometry/overlap.hpp"

namespace frustum {
namespace {

// A pillar votes if it is at least this likely to be on an object.
constexpr float kLeastVote = 0.1F;
// A vote joins a box if its centre is within this share of the box's half length and half width.
constexpr double kAgreement = 0.75;
constexpr double kMostBoxOverlap = 0.2;
// No road user is smaller or larger, in metres.
constexpr float kLeastSide = 0.1F;
constexpr float kMostSide = 30;

float Logistic(float logit) { return 1 / (1 + std::exp(-logit)); }

// A pillar's outputs, with the box's place in the scan's frame.
struct Vote {
  Eigen::Vector2d foot;
  float chance = 0;
  float weight = 0;
  Eigen::RowVectorXf values;
  bool is_counted = false;
};

LidarBox DecodeBox(const Eigen::RowVectorXf& values) {
  const Eigen::Vector3d size =
      values.segment<3>(kLogSize).array().exp().max(kLeastSide).min(kMostSide).cast<double>();
  double yaw = std::atan2(values[kAxis + 1], values[kAxis]) / 2;
  if (std::cos(yaw) * values[kFront] + std::sin(yaw) * values[kFront + 1] < 0) yaw += kPi;
  return {
      values.segment<3>(kToCenter).transpose().cast<double>() + Eigen::Vector3d(0, 0, size.z() / 2),
      size, YawAxes(yaw)};
}

// Tests places on the ground against a share of a box's footprint.
struct Footprint {
  Footprint(const LidarBox& box, double share)
      : center(box.center.head<2>()),
        from_scan(
            (share / 2 * box.size.head<2>()).cwiseMax(kPillarWidth).cwiseInverse().asDiagonal() *
            box.axes.topLeftCorner<2, 2>().transpose()) {}
  bool Holds(const Eigen::Vector2d& place) const {
    return (from_scan * (place - center)).cwiseAbs().maxCoeff() < 1;
  }

  Eigen::Vector2d center;
  Eigen::Matrix2d from_scan;
};

Eigen::Vector2d CenterOf(const Vote& vote) {
  return vote.values.segment<2>(kToCenter).transpose().cast<double>();
}

// The best first.
std::vector<Vote> CastVotes(const Pillars& pillars, const CellValues& outputs) {
  std::vector<Vote> votes;
  for (int k = 0; k < outputs.rows(); ++k) {
    const float chance = Logistic(outputs(k, kOnObject));
    if (!(chance >= kLeastVote) || !outputs.row(k).allFinite()) continue;
    const float quality = Logistic(outputs(k, kVoteQuality));
    const Eigen::Vector3f& foot = pillars.places[k].foot;
    votes.push_back({foot.head<2>().cast<double>(), chance, chance * quality * quality + 1e-9F,
                     outputs.row(k)});
    votes.back().values.segment<3>(kToCenter) += foot.transpose();
  }
  std::ranges::stable_sort(votes, std::greater(), &Vote::weight);
  return votes;
}

}  // namespace

BoxCode EncodeBox(const LidarBox& box, const Eigen::Vector3f& foot) {
  const double yaw = box.Yaw();
  Eigen::Matrix<double, BoxCode::SizeAtCompileTime, 1> code;
  code << box.center - foot.cast<double>(), box.size.array().log(), std::cos(2 * yaw),
      std::sin(2 * yaw), std::cos(yaw), std::sin(yaw);
  code[kToBottom - kToCenter] -= box.size.z() / 2;
  return code.transpose().cast<float>();
}

std::vector<FrameObject> CountVotes(const Pillars& pillars, const CellValues& outputs,
                                    std::span<const std::string> classes) {
  std::vector<Vote> votes = CastVotes(pillars, outputs);
  std::vector<FrameObject> objects;
  for (auto first = votes.begin(); first != votes.end() && objects.size() < kMaxObjectsPerScene / 2;
       ++first) {
    if (first->is_counted) continue;
    const Footprint core(DecodeBox(first->values), kAgreement);
    Eigen::RowVectorXf sum = Eigen::RowVectorXf::Zero(outputs.cols());
    float weights = 0;
    float chances = 0;
    float count = 0;
    for (Vote& vote : std::span(first, votes.end())) {
      if (vote.is_counted || (&vote != &*first && !core.Holds(CenterOf(vote)))) continue;
      vote.is_counted = true;
      sum += vote.weight * vote.values;
      weights += vote.weight;
      chances += vote.chance;
      ++count;
    }
    const LidarBox box = DecodeBox(sum / weights);
    const auto is_same = [&](const FrameObject& better) {
      return 2 * (better.box.center - box.center).norm() <
                 better.box.size.norm() + box.size.norm() &&
             (IouBirdsEye(better.box, box) > kMostBoxOverlap ||
              Footprint(better.box, 1).Holds(box.center.head<2>()));
    };
    if (std::ranges::any_of(objects, is_same)) continue;
    Eigen::Index class_index = 0;
    sum.segment(kFirstClass, std::ssize(classes)).maxCoeff(&class_index);
    objects.push_back({classes[class_index], chances / (count + 0.1), box});
  }
  std::ranges::stable_sort(objects, std::greater(), &FrameObject::score);
  return objects;
}

}  // namespace frustum
