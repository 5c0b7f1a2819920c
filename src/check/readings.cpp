#include "check/readings.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <tbb/parallel_for_each.h>

#include "core/angles.hpp"

namespace frustum {
namespace {

// The usual slips with the stated transform, the likeliest first.
std::vector<Mistake> Slips(const Transform& rectification) {
  const auto of_stated = [&](const Reading& change) -> Reading {
    return [=](const Transform& whole) {
      return rectification * change(rectification.inverse() * whole);
    };
  };
  Transform optical_from_body = Transform::Identity();
  optical_from_body.linear() = Eigen::Matrix3d{{0, -1, 0}, {0, 0, -1}, {1, 0, 0}};
  const auto transposed = [](Transform stated) {
    stated.linear().transposeInPlace();
    return stated;
  };
  const std::string body = "for a camera frame with x forward and z up, not z forward and y down";
  return {
      {"the transform seems to go the other way",
       of_stated([](const Transform& stated) { return stated.inverse(); })},
      {"the transform seems to be " + body,
       of_stated([=](const Transform& stated) { return optical_from_body * stated; })},
      {"the transform seems to go the other way, and to be " + body,
       of_stated([=](const Transform& stated) { return optical_from_body * stated.inverse(); })},
      {"the transform's rotation seems to be transposed", of_stated(transposed)}};
}

std::string DescribeAxes(const Eigen::Matrix3d& axes) {
  std::array<std::string, 3> names;
  for (int row = 0; row < 3; ++row) {
    int column = 0;
    axes.row(row).cwiseAbs().maxCoeff(&column);
    names[row] = fmt::format("{}{}", axes(row, column) < 0 ? "-" : "", "xyz"[column]);
  }
  return fmt::format("the scans seem {}: the calibration is for points ({}), not (x, y, z)",
                     axes.determinant() < 0 ? "mirrored" : "turned", fmt::join(names, ", "));
}

std::vector<Mistake> OtherAxes() {
  std::vector<Mistake> mistakes;
  std::array order{0, 1, 2};
  do {
    for (int signs = 0; signs < 8; ++signs) {
      Eigen::Matrix3d axes = Eigen::Matrix3d::Zero();
      for (int row = 0; row < 3; ++row) axes(row, order[row]) = (signs >> row & 1) != 0 ? -1 : 1;
      if (axes.isIdentity()) continue;
      mistakes.push_back({DescribeAxes(axes), [axes](Transform transform) {
                            transform.linear() *= axes;
                            return transform;
                          }});
    }
  } while (std::ranges::next_permutation(order).found);
  return mistakes;
}

// A turn, in degrees: about the vertical, and then about the camera's x and z.
struct Turn {
  Eigen::Vector3d angles = Eigen::Vector3d::Zero();
  bool is_of_lidar = false;  // Whether the first is about the LiDAR's place, not the camera's.
  BoxFit fit;

  Reading Correction(const Eigen::Vector3d& up) const {
    return [radians = Eigen::Vector3d(angles * Radians(1)), up,
            is_of_lidar = is_of_lidar](Transform transform) {
      const Eigen::AngleAxisd yaw(radians[0], (transform.linear() * up).normalized());
      const Eigen::Vector3d shift = transform.translation();
      transform.prerotate(yaw);
      if (is_of_lidar) transform.translation() = shift;
      return transform.prerotate(Eigen::AngleAxisd(radians[1], Eigen::Vector3d::UnitX()) *
                                 Eigen::AngleAxisd(radians[2], Eigen::Vector3d::UnitZ()));
    };
  }
};

Turn BestOf(std::vector<Turn> turns, const FitMeter& meter, const Eigen::Vector3d& up) {
  tbb::parallel_for_each(turns, [&](Turn& turn) { turn.fit = meter.Measure(turn.Correction(up)); });
  return *std::ranges::max_element(turns, {}, [](const Turn& turn) { return turn.fit.Mean(); });
}

// Every turn about one axis, and then ever smaller steps from the best.
Mistake SearchTurns(const FitMeter& meter, const Eigen::Vector3d& up) {
  std::vector<Turn> turns(1);
  for (int step = -89; step <= 90; ++step) {
    turns.push_back({{2.0 * step, 0, 0}});
    if (std::abs(step) > 15) turns.push_back({{2.0 * step, 0, 0}, /*is_of_lidar=*/true});
    if (std::abs(step) <= 15) turns.push_back({{0, 2.0 * step, 0}});
    if (step % 3 == 0) turns.push_back({{0, 0, 2.0 * step}});
  }
  Turn best = BestOf(std::move(turns), meter, up);
  for (const double step : {2.0, 1.0, 1.0, 0.5, 0.5, 0.25, 0.25}) {
    turns = {best, {best.angles, !best.is_of_lidar}};
    for (int k = 0; k < 6; ++k) {
      turns.push_back(
          {best.angles + (k < 3 ? step : -step) * Eigen::Vector3d::Unit(k % 3), best.is_of_lidar});
    }
    best = BestOf(std::move(turns), meter, up);
  }
  int axis = 0;
  const double angle = best.angles.cwiseAbs().maxCoeff(&axis);
  constexpr std::array kAxes{"about the vertical", "up or down", "about its own axis"};
  return {fmt::format("the camera seems turned by about {:.0f} degrees {}", angle, kAxes.at(axis)),
          best.Correction(up), best.fit, angle};
}

Mistake BestOf(std::vector<Mistake> mistakes, const FitMeter& meter) {
  tbb::parallel_for_each(mistakes, [&](Mistake& one) { one.fit = meter.Measure(one.correction); });
  return *std::ranges::max_element(mistakes, {}, [](const Mistake& one) { return one.fit.Mean(); });
}

}  // namespace

Mistake FindLikeliestSlip(const FitMeter& meter, const Transform& rectification) {
  return BestOf(Slips(rectification), meter);
}

Mistake FindLikeliestMistake(const FitMeter& meter, const Transform& rectification,
                             const Eigen::Vector3d& up_in_lidar) {
  // Several corrections may give one rotation, and differ only in the shift. The simpler
  // explanation then stands, unless the boxes show the other to be better.
  Mistake best = FindLikeliestSlip(meter, rectification);
  if (Mistake other = BestOf(OtherAxes(), meter); other.fit.IsBetterThan(best.fit, 0.04, 2))
    best = std::move(other);
  if (Mistake other = SearchTurns(meter, up_in_lidar); other.fit.IsBetterThan(best.fit, 0.12, 2)) {
    best = std::move(other);
  }
  return best;
}

}  // namespace frustum
