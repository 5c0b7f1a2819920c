#include "train/training/proposer/pillar_batch.hpp"

#include <algorithm>
#include <cmath>

#include "core/classes.hpp"
#include "core/upright.hpp"

namespace frustum {
namespace {

// Labels cut off mirrors and elbows, and points are noisy. In metres.
constexpr double kLabelRoom = 0.12;

// For each pillar, the object whose box holds it, or -1. Of several, the one that it is deepest in.
std::vector<int> FindOwners(const Pillars& pillars, std::span<const FrameObject> objects) {
  std::vector<int> owners(pillars.keys.size(), -1);
  std::vector<double> depths(owners.size(), 1);
  for (int number = 0; number < std::ssize(objects); ++number) {
    const LidarBox& box = objects[number].box;
    const Eigen::Array2d half = box.size.head<2>().array() / 2 + kLabelRoom;
    const Eigen::Matrix2d turn = box.axes.topLeftCorner<2, 2>().transpose();
    const double reach = half.matrix().norm() + kPillarWidth;
    const auto first = std::ranges::partition_point(pillars.places, [&](const Pillars::Place& one) {
      return one.foot.y() < box.center.y() - reach;
    });
    for (std::size_t k = first - pillars.places.begin(); k < owners.size(); ++k) {
      const Pillars::Place& place = pillars.places[k];
      const Eigen::Vector3d offset = place.foot.cast<double>() - box.center;
      if (offset.y() > reach) break;
      const double depth = ((turn * offset.head<2>()).array().abs() / half).maxCoeff();
      const double rim = box.size.z() / 2;
      if (depth >= depths[k] || offset.z() + place.bottom > rim + kLabelRoom ||
          offset.z() + place.top < kLabelRoom - rim)
        continue;
      depths[k] = depth;
      owners[k] = number;
    }
  }
  return owners;
}

// A wall has many pillars and a post has one, but each is one chance to err. This does not look at
// the labels, so that the network's probabilities stay true.
Eigen::VectorXf WeighBySparseness(const std::vector<CellKey>& keys) {
  const std::vector<CellLevel> pyramid = MakeCellPyramid(keys, 3);
  const auto add = [](std::span<const TapLinks> taps, const Eigen::VectorXf& values,
                      std::size_t size) {
    Eigen::VectorXf sums = Eigen::VectorXf::Zero(static_cast<Eigen::Index>(size));
    for (const TapLinks& tap : taps) sums(tap.to) += values(tap.from);
    return sums;
  };
  Eigen::VectorXf counts = Eigen::VectorXf::Ones(std::ssize(keys));
  for (const int level : {1, 2})
    counts = add(pyramid[level].from_finer, counts, pyramid[level].keys.size());
  counts = add(pyramid[2].around, counts, pyramid[2].keys.size());
  for (const int level : {2, 1}) {
    Eigen::VectorXf finer(pyramid[level - 1].keys.size());
    for (const TapLinks& tap : pyramid[level].from_finer) finer(tap.from) = counts(tap.to);
    counts = finer;
  }
  return 4 * (counts.array() + 3).pow(-0.6F);
}

}  // namespace

void PillarBatch::Append(const PillarBatch& sample) {
  for (const CellKey key : sample.keys) keys.push_back(key + samples * kPillarRows * kCellKeyRow);
  for (CellValues PillarBatch::* values : {&PillarBatch::channels, &PillarBatch::targets}) {
    (this->*values).conservativeResize(std::ssize(keys), Eigen::NoChange);
    (this->*values).bottomRows(std::ssize(sample.keys)) = sample.*values;
  }
  samples += sample.samples;
}

void Augment(const ScanAugment& options, Random& random, LabelledScan& scan) {
  // About as far as an estimate of the vertical may be off.
  constexpr double kTiltDeviation = Radians(0.8);
  const double kept = random.Chance(options.thin) ? random.Uniform(1.0 / 3, 1) : 1;
  if (kept < 1) std::erase_if(scan.points, [&](const auto&) { return !random.Chance(kept); });
  const Eigen::Vector3d scales{1 + random.Symmetric(options.scale), random.Chance(0.5) ? 1.0 : -1.0,
                               1 + random.Symmetric(options.scale)};
  const Eigen::Vector3d angles{random.Symmetric(kPi), random.Normal(0, kTiltDeviation),
                               random.Normal(0, kTiltDeviation)};
  const Eigen::Matrix3d change =
      Eigen::AngleAxisd(angles[2], Eigen::Vector3d::UnitX()) *
      Eigen::AngleAxisd(angles[1], Eigen::Vector3d::UnitY()) * YawAxes(angles[0]) *
      Eigen::Vector3d(scales[0], scales[0] * scales[1], scales[2]).asDiagonal();
  const Eigen::Matrix3f change_points = change.cast<float>();
  for (Eigen::Vector3f& point : scan.points) point = change_points * point;
  for (FrameObject& object : scan.objects) {
    LidarBox& box = object.box;
    box = {change * box.center,
           box.size.cwiseProduct(Eigen::Vector3d(scales[0], scales[0], scales[2])),
           YawAxes(angles[0] + scales[1] * box.Yaw())};
  }
}

PillarBatch MakePillarSample(const LabelledScan& scan, std::span<const std::string> classes) {
  Pillars pillars = MakePillars(scan.points, kDefaultReach);
  const std::vector<int> owners = FindOwners(pillars, scan.objects);
  std::vector<int> sizes(scan.objects.size());
  for (const int owner : owners) {
    if (owner >= 0) ++sizes[owner];
  }
  CellValues targets = CellValues::Zero(std::ssize(owners), kPillarTargets);
  targets.col(kPillarWeight) = WeighBySparseness(pillars.keys);
  for (int k = 0; k < std::ssize(owners); ++k) {
    if (owners[k] < 0) continue;
    const FrameObject& object = scan.objects[owners[k]];
    const std::optional<int> class_index = FindClass(classes, object.class_name);
    auto target = targets.row(k);
    if (!class_index) {
      target[kPillarWeight] = 0;
      continue;
    }
    target[kIsOnObject] = 1;
    target.segment<BoxCode::SizeAtCompileTime>(kToCenter) =
        EncodeBox(object.box, pillars.places[k].foot);
    target[kTrueClass] = static_cast<float>(*class_index);
    // An object of a pillar or two says little about its box.
    target[kObjectWeight] = 3 / std::sqrt(static_cast<float>(sizes[owners[k]]) + 4);
    // A square thing has hardly any heading.
    target[kAxisWeight] =
        static_cast<float>(std::clamp(object.box.size.x() / object.box.size.y() - 1, 0.0, 1.0));
  }
  return {std::move(pillars.keys), std::move(pillars.channels), std::move(targets), 1};
}

}  // namespace frustum
