#include "witness/camera_fit.hpp"

#include <algorithm>
#include <array>

#include "core/angles.hpp"
#include "core/classes.hpp"
#include "core/image_bounds.hpp"
#include "core/road_classes.hpp"
#include "core/spread.hpp"
#include "geometry/boxes.hpp"
#include "geometry/overlap.hpp"
#include "propose/proposer.hpp"

namespace frustum::witness {
namespace {

constexpr double kSureBox = 0.7;
constexpr double kSureProposal = 0.6;
// The largest turn that is searched for. `frustum check` names the larger ones.
constexpr double kMostTurn = Radians(3.5);
// The standard deviations of a 2D box's centre, as an angle and as a share of its size, and of the
// logarithm of its size.
constexpr double kCenterSigma = Radians(0.2);
constexpr double kCenterSigmaPerSize = 0.04;
constexpr double kSizeSigma = 0.25;
// The prior of a turn. It holds what the boxes say little about, such as a narrow camera's roll.
constexpr double kTurnSigma = Radians(1.5);

// Points that span a usual road user, as shares of its half length, half width and half height: the
// wheels, the bumpers and the roof. A 3D box's own corners lie well outside a detector's 2D box.
constexpr std::array<std::array<double, 3>, 4> kSilhouette{
    {{0.65, 0.9, -1}, {0.97, 0.6, -0.4}, {0.8, 0.92, 0}, {0.4, 0.65, 0.97}}};

std::optional<Box2d> Silhouette(const LidarBox& box, const Transform& camera_from_lidar,
                                const Projector& projector) {
  Eigen::AlignedBox2d hull;
  for (const auto& [x, y, z] : kSilhouette) {
    for (const Eigen::Vector3d& share :
         {Eigen::Vector3d(x, y, z), {x, -y, z}, {-x, y, z}, {-x, -y, z}}) {
      const auto pixel = projector.Pixel(
          camera_from_lidar * (box.center + box.axes * share.cwiseProduct(box.size / 2)));
      if (!pixel) return std::nullopt;
      hull.extend(*pixel);
    }
  }
  return Box2d{hull.min().x(), hull.min().y(), hull.max().x(), hull.max().y()};
}

// Returns the centre and the size.
std::pair<Eigen::Vector2d, Eigen::Vector2d> InPlane(const Box2d& box, const Projector& projector) {
  const Eigen::Vector2d low = projector.PointAt({box.left, box.top}, 1).hnormalized();
  const Eigen::Vector2d high = projector.PointAt({box.right, box.bottom}, 1).hnormalized();
  return {(low + high) / 2, (high - low).cwiseAbs()};
}

}  // namespace

// A 2D box and a proposal that may be one object. Each row is in standard deviations.
struct CameraFitter::Pair {
  double Agreement(const Eigen::Vector3d& turn) const {
    return likeness * std::exp(-(residual - jacobian * turn).squaredNorm() / 2);
  }

  std::size_t box = 0;  // The pairs of one box follow each other.
  double likeness = 0;
  Eigen::Vector2d residual;
  Eigen::Matrix<double, 2, 3> jacobian;
};

CameraFitter::CameraFitter(std::span<const Look> looks, std::size_t view) {
  constexpr double kRepeatIou = 0.5;
  constexpr double kEdge = 0.01;  // As a share of the image's size.
  for (const Look& look : looks) {
    if (look.view != view) continue;
    looks_.push_back(&look);
    const View seen{.calibration = look.calibration};
    const Box2d image = Grown(ImageBounds(seen), -kEdge);
    const Straightening straightening(seen);
    const Projector projector(look.calibration);
    const std::vector<Detection> upright =
        UprightDetections(seen, look.detections, RoadClasses(), true);
    std::vector<Detection> sure;
    for (std::size_t k = 0; k < upright.size(); ++k) {
      Detection one = AsStored(straightening, look.detections[k], upright[k]);
      if (one.score >= kSureBox && FindClass(RoadClasses(), one.class_name))
        sure.push_back(std::move(one));
    }
    std::ranges::stable_sort(sure, std::greater(), &Detection::score);
    std::vector<PlaneBox>& boxes = boxes_.emplace_back();
    for (auto one = sure.begin(); one != sure.end(); ++one) {
      const auto repeats = [&](const Detection& better) {
        return Iou2d(better.box, one->box) > kRepeatIou;
      };
      if (one->box.IsEmpty() || Intersection(one->box, image) != one->box ||
          std::any_of(sure.begin(), one, repeats))
        continue;
      const auto [center, size] = InPlane(one->box, projector);
      boxes.push_back({center, size, one->class_name});
    }
  }
}

std::size_t CameraFitter::Boxes() const {
  std::size_t count = 0;
  for (const std::vector<PlaneBox>& boxes : boxes_) count += boxes.size();
  return count;
}

std::vector<CameraFitter::Pair> CameraFitter::ListPairs(std::span<const Transform> steps) const {
  constexpr double kLeastLikeness = 0.1;
  std::vector<Pair> pairs;
  std::size_t number = 0;
  for (std::size_t k = 0; k < looks_.size(); ++k) {
    const Projector projector(looks_[k]->calibration);
    const Transform camera_from_lidar = looks_[k]->calibration.camera_from_lidar * steps[k];
    std::vector<PlaneBox> proposed;
    for (const FrameObject& proposal : looks_[k]->proposals) {
      if (proposal.score < kSureProposal) continue;
      if (const auto outline = Silhouette(proposal.box, camera_from_lidar, projector)) {
        const auto [center, size] = InPlane(*outline, projector);
        proposed.push_back({center, size, proposal.class_name});
      }
    }
    for (const PlaneBox& box : boxes_[k]) {
      const double x = box.center.x();
      const double y = box.center.y();
      const Eigen::Matrix<double, 2, 3> jacobian{{-x * y, 1 + x * x, -y}, {-1 - y * y, x * y, x}};
      const Eigen::Array2d sigma = kCenterSigma + kCenterSigmaPerSize * box.size.array();
      for (const PlaneBox& proposal : proposed) {
        const Eigen::Vector2d residual = box.center - proposal.center;
        if (residual.norm() > kMostTurn * (1 + box.center.squaredNorm()) + sigma.maxCoeff())
          continue;
        const double likeness = std::exp(
            -((box.size.array() / proposal.size.array()).log() / kSizeSigma).square().sum() / 2);
        if (likeness >= kLeastLikeness && MayBeCalled(proposal.class_name, box.class_name)) {
          pairs.push_back({number, likeness, residual.array() / sigma,
                           sigma.inverse().matrix().asDiagonal() * jacobian});
        }
      }
      ++number;
    }
  }
  return pairs;
}

CameraFit CameraFitter::Fit(std::span<const Transform> steps) const {
  constexpr std::size_t kMostStarts = 60;
  constexpr int kIterations = 12;
  const std::vector<Pair> pairs = ListPairs(steps);
  // Visits each box's best pair, and returns the sum of their agreements.
  const auto match = [&](const Eigen::Vector3d& turn, const auto& visit) {
    double sum = 0;
    for (std::size_t first = 0, end = 0; first < pairs.size(); first = end) {
      std::pair<double, std::size_t> best{0, first};
      for (; end < pairs.size() && pairs[end].box == pairs[first].box; ++end)
        best = std::max(best, {pairs[end].Agreement(turn), end});
      visit(pairs[best.second], best.first);
      sum += best.first;
    }
    return sum;
  };
  const auto score = [&](const Eigen::Vector3d& turn) {
    return match(turn, [](const Pair&, double) {});
  };
  CameraFit fit{.as_it_is = score(Eigen::Vector3d::Zero())};
  fit.turned = fit.as_it_is;
  for (const std::size_t k : SpreadEvenly(pairs.size(), kMostStarts)) {
    Eigen::Vector3d turn = Eigen::Vector3d::Zero();
    turn.head<2>() = pairs[k].jacobian.leftCols<2>().inverse() * pairs[k].residual;
    if (const double turned = score(turn); turned > fit.turned) fit = {fit.as_it_is, turned, turn};
  }
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    Eigen::Matrix3d information = Eigen::Matrix3d::Identity() / (kTurnSigma * kTurnSigma);
    Eigen::Vector3d pull = Eigen::Vector3d::Zero();
    match(fit.turn, [&](const Pair& pair, double weight) {
      information += weight * pair.jacobian.transpose() * pair.jacobian;
      pull += weight * pair.jacobian.transpose() * pair.residual;
    });
    fit.turn = information.inverse() * pull;
  }
  fit.turned = score(fit.turn);
  return fit;
}

}  // namespace frustum::witness
