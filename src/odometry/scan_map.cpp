#include "odometry/scan_map.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include <Eigen/Eigenvalues>
#include <small_gicp/ann/kdtree.hpp>
#include <small_gicp/factors/gicp_factor.hpp>
#include <small_gicp/factors/robust_kernel.hpp>
#include <small_gicp/points/eigen.hpp>
#include <small_gicp/registration/registration.hpp>

namespace frustum::odometry {
namespace {

// What a point of the map is part of, by the shape of its neighbours.
struct Patch {
  enum class Kind : std::uint8_t { kUnknown, kNone, kPlane, kPost };

  // Projects an offset onto the directions in which the patch tells where a point is.
  Eigen::Matrix3d Across() const {
    const Eigen::Matrix3d along = (axis * axis.transpose()).cast<double>();
    return kind == Kind::kPlane ? along : Eigen::Matrix3d(Eigen::Matrix3d::Identity() - along);
  }

  Kind kind = Kind::kUnknown;
  Eigen::Vector3f axis = Eigen::Vector3f::UnitZ();  // A plane's normal, or a post's direction.
};

struct Probes {
  const Points& points;
};

}  // namespace

class ScanMap::Surfaces {
 public:
  explicit Surfaces(Points own) : points(std::move(own)), tree(points), patches_(points.size()) {}

  // Only the few points that a probe meets are ever described.
  const Patch& PatchOf(std::size_t k) const {
    if (patches_[k].kind == Patch::Kind::kUnknown) patches_[k] = Describe(points[k]);
    return patches_[k];
  }

  const Points points;
  const small_gicp::UnsafeKdTree<Points> tree;

 private:
  struct Shape {
    bool IsLine() const { return spread[1] <= kThin * spread[2]; }
    bool IsPlane() const { return !IsLine() && spread[0] < kThin * spread[1]; }

    static constexpr double kThin = 0.08;
    Eigen::Vector3d spread;  // Variances, ascending.
    Eigen::Matrix3f axes;
  };

  template <int kNeighbours>
  std::optional<Shape> ShapeAround(const Eigen::Vector3f& point, double reach) const {
    constexpr std::size_t kLeastNeighbours = 5;
    std::array<std::size_t, kNeighbours> found{};
    std::array<double, kNeighbours> squared{};
    const std::size_t most = tree.knn_search<kNeighbours>(point.cast<double>().homogeneous(),
                                                          found.data(), squared.data());
    Eigen::Vector3d sum = Eigen::Vector3d::Zero();
    Eigen::Matrix3d products = Eigen::Matrix3d::Zero();
    std::size_t count = 0;
    for (; count < most && squared[count] < reach * reach; ++count) {
      const Eigen::Vector3d offset = (points[found[count]] - point).template cast<double>();
      sum += offset;
      products += offset * offset.transpose();
    }
    if (count < kLeastNeighbours) return std::nullopt;
    Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver;
    solver.computeDirect((products - sum * sum.transpose() / count) / count);
    return Shape{solver.eigenvalues(), solver.eigenvectors().cast<float>()};
  }

  // Lengths are in metres.
  Patch Describe(const Eigen::Vector3f& point) const {
    // Further away, one firing of all beams on a slanting wall looks like a post.
    constexpr float kPostReach = 30;
    constexpr float kUpright = 0.95F;
    constexpr double kGroundRoughness = 0.04;
    const std::optional<Shape> near = ShapeAround<9>(point, /*reach=*/1.5);
    if (near && near->IsPlane()) return {Patch::Kind::kPlane, near->axes.col(0)};
    if (!near || !near->IsLine() || point.norm() > kPostReach) return {Patch::Kind::kNone};
    if (std::abs(near->axes(2, 2)) > kUpright) return {Patch::Kind::kPost, near->axes.col(2)};
    // A level line is one beam's trace, which moves along with the vehicle. It takes the next
    // beam's to show the ground.
    const std::optional<Shape> wide = ShapeAround<28>(point, /*reach=*/4);
    const bool is_ground = wide && wide->IsPlane() && std::abs(wide->axes(2, 0)) > kUpright &&
                           wide->spread[0] < kGroundRoughness * kGroundRoughness;
    return is_ground ? Patch{Patch::Kind::kPlane, wide->axes.col(0)} : Patch{Patch::Kind::kNone};
  }

  mutable std::vector<Patch> patches_;
};

}  // namespace frustum::odometry

// NOLINTBEGIN(readability-identifier-naming): the names are small_gicp's.
template <>
struct small_gicp::traits::Traits<frustum::odometry::ScanMap::Surfaces> {
  using Surfaces = frustum::odometry::ScanMap::Surfaces;

  static std::size_t size(const Surfaces& map) { return map.points.size(); }
  static Eigen::Vector4d point(const Surfaces& map, std::size_t k) {
    return traits::point(map.points, k);
  }
  // Any point that is near enough is of the same surface as the nearest, and is found sooner.
  static std::size_t nearest_neighbor_search(const Surfaces& map, const Eigen::Vector4d& place,
                                             std::size_t* found, double* squared_distance) {
    constexpr double kNearEnough = 0.3;
    return map.tree.nearest_neighbor_search(place, found, squared_distance,
                                            {.epsilon = kNearEnough * kNearEnough});
  }
  // It is 1 across the patch, so that errors are in metres, and next to endless along it.
  static Eigen::Matrix4d cov(const Surfaces& map, std::size_t k) {
    constexpr double kAlong = 1e4;
    Eigen::Matrix4d covariance = kAlong * Eigen::Matrix4d::Identity();
    covariance.topLeftCorner<3, 3>() -= (kAlong - 1) * map.PatchOf(k).Across();
    return covariance;
  }
};

template <>
struct small_gicp::traits::Traits<frustum::odometry::Probes> {
  using Probes = frustum::odometry::Probes;

  static std::size_t size(const Probes& probes) { return probes.points.size(); }
  static Eigen::Vector4d point(const Probes& probes, std::size_t k) {
    return traits::point(probes.points, k);
  }
  static Eigen::Matrix4d cov(const Probes& /*probes*/, std::size_t /*k*/) {
    return Eigen::Matrix4d::Zero();
  }
};

namespace frustum::odometry {
namespace {

// Unlike small_gicp's own kernels, it lets far outliers, such as a moving car's points, count for
// nothing.
struct GemanMcClure {
  struct Setting {
    double scale = 1;
  };

  explicit GemanMcClure(const Setting& setting) : squared(setting.scale * setting.scale) {}
  double weight(double error) const { return std::pow(squared / (squared + error * error), 2); }

  double squared;
};
// NOLINTEND(readability-identifier-naming)

struct PatchRejector {
  bool operator()(const ScanMap::Surfaces& map, const Probes& /*probes*/,
                  const Eigen::Isometry3d& /*pose*/, std::size_t nearest, std::size_t /*probe*/,
                  double squared_distance) const {
    return squared_distance > reach * reach || map.PatchOf(nearest).kind == Patch::Kind::kNone;
  }

  double reach = 1;
};

// All but the count are in metres.
struct Stage {
  double reach = 0;      // Of a probe, to its point of the map.
  double scale = 0;      // The error from which a probe counts less.
  double tolerance = 0;  // A smaller step ends the stage.
  int iterations = 0;
};
constexpr Stage kRough{.reach = 2, .scale = 0.5, .tolerance = 0.03, .iterations = 8};
constexpr Stage kFine{.reach = 0.8, .scale = 0.08, .tolerance = 0.006, .iterations = 8};
constexpr std::size_t kRoughStride = 4;
constexpr std::size_t kLeastPoints = 50;

// Counts the probes that test an alignment along one direction.
struct Support {
  bool Suffices() const {
    constexpr int kLeastAgreeing = 8;
    constexpr double kLeastShare = 0.5;  // At a wrong place, about a quarter agree by chance.
    return agreeing >= kLeastAgreeing && agreeing >= kLeastShare * testing;
  }

  int testing = 0;
  int agreeing = 0;
};

void Judge(const ScanMap::Surfaces& map, const Points& probes, Alignment& alignment) {
  constexpr int kHeadings = 8;
  constexpr double kAgreement = 0.1;    // Metres.
  constexpr double kLeastFacing = 0.5;  // A squared cosine.
  std::array<Eigen::Vector3d, kHeadings + 1> directions;
  for (int k = 0; k < kHeadings; ++k) directions[k] = YawAxes(k * kPi / kHeadings).col(0);
  directions.back() = Eigen::Vector3d::UnitZ();
  std::array<Support, kHeadings + 1> supports{};
  Eigen::Matrix2d faced = Eigen::Matrix2d::Zero();
  for (const Eigen::Vector3f& probe : probes) {
    const Eigen::Vector3d point = alignment.map_from_scan * probe.cast<double>();
    std::size_t nearest = 0;
    double squared = 0;
    small_gicp::traits::nearest_neighbor_search(map, point.homogeneous(), &nearest, &squared);
    if (squared > 1 || map.PatchOf(nearest).kind == Patch::Kind::kNone) continue;
    const Eigen::Matrix3d across = map.PatchOf(nearest).Across();
    const double error = (across * (point - map.points[nearest].cast<double>())).norm();
    for (std::size_t k = 0; k < directions.size(); ++k) {
      if (directions[k].dot(across * directions[k]) < kLeastFacing) continue;
      ++supports[k].testing;
      supports[k].agreeing += error < kAgreement ? 1 : 0;
    }
    if (across(2, 2) >= kLeastFacing) continue;
    alignment.fit += std::exp(-2 * error * error / (kAgreement * kAgreement));
    faced += across.topLeftCorner<2, 2>();
  }
  // Few beams meet the same ground twice, so it is enough that the map is kept near.
  const std::span level = std::span(supports).first(kHeadings);
  alignment.support = std::ranges::min(level, {}, &Support::agreeing).agreeing;
  alignment.ground_support = supports.back().agreeing;
  alignment.holds = std::ranges::all_of(level, &Support::Suffices);
  alignment.weakest.head<2>() =
      Eigen::SelfAdjointEigenSolver<Eigen::Matrix2d>().computeDirect(faced).eigenvectors().col(0);
}

Alignment Register(const ScanMap::Surfaces* map, const Points& probes, const Transform& guess,
                   const Stage& stage) {
  constexpr double kProbeRange = 20;
  if (map == nullptr || probes.size() < kLeastPoints) return {guess};
  small_gicp::Registration<small_gicp::RobustFactor<GemanMcClure, small_gicp::GICPFactor>,
                           small_gicp::SerialReduction, small_gicp::NullFactor, PatchRejector,
                           small_gicp::GaussNewtonOptimizer>
      registration;
  registration.rejector.reach = stage.reach;
  registration.point_factor.robust_kernel.scale = stage.scale;
  registration.criteria.translation_eps = stage.tolerance;
  registration.criteria.rotation_eps = stage.tolerance / kProbeRange;
  registration.optimizer.max_iterations = stage.iterations;
  registration.optimizer.lambda =
      0.1;  // So that it stays put along a direction that nothing faces.
  Eigen::Isometry3d start(Eigen::Quaterniond(guess.linear()).normalized());
  start.translation() = guess.translation();
  Alignment alignment{
      Transform(registration.align(*map, Probes{probes}, *map, start).T_target_source.affine())};
  Judge(*map, probes, alignment);
  return alignment;
}

}  // namespace

ScanMap::ScanMap(Points points)
    : surfaces_(points.size() < kLeastPoints ? nullptr
                                             : std::make_unique<Surfaces>(std::move(points))) {}
ScanMap::ScanMap(ScanMap&& other) noexcept = default;
ScanMap& ScanMap::operator=(ScanMap&& other) noexcept = default;
ScanMap::~ScanMap() = default;

ScanMap ScanMap::Extended(const Points& scan, const Transform& map_from_scan) const {
  if (!surfaces_) return ScanMap(scan);
  const Eigen::AffineCompact3f scan_from_map = map_from_scan.inverse().cast<float>();
  Points all;
  all.reserve(surfaces_->points.size() + scan.size());
  for (const Eigen::Vector3f& point : surfaces_->points) all.push_back(scan_from_map * point);
  all.insert(all.end(), scan.begin(), scan.end());
  const Thinning thinning(all);
  Points kept;
  for (const std::uint32_t k : thinning.kept) kept.push_back(all[k]);
  return ScanMap(std::move(kept));
}

Alignment ScanMap::Approach(const Points& probes, const Transform& guess) const {
  Points few;
  for (std::size_t k = 0; k < probes.size(); k += kRoughStride) few.push_back(probes[k]);
  return Register(surfaces_.get(), few, guess, kRough);
}

Alignment ScanMap::Refine(const Points& probes, const Transform& guess) const {
  return Register(surfaces_.get(), probes, guess, kFine);
}

}  // namespace frustum::odometry
