#pragma once

#include "frustum/calibration.hpp"

namespace frustum {

/// The velocity of a sensor in its own frame.
struct Twist {
  /// The steady velocity that makes this `earlier_from_later` in these seconds.
  static Twist Of(const Transform& step, double seconds) {
    const Eigen::AngleAxisd turn(Eigen::Quaterniond(step.linear()).normalized());
    const Eigen::Vector3d turned = turn.angle() * turn.axis();
    const Eigen::Vector3d shift = step.translation();
    return {turned / seconds, (shift - turned.cross(shift) / 2) / seconds};
  }

  /// Its inverse, for turns of up to some degrees.
  Transform Step(double seconds) const {
    const Eigen::Vector3d turned = angular * seconds;
    Transform step(Eigen::AngleAxisd(turned.norm(), turned.normalized()));
    step.translation() = seconds * (linear + turned.cross(linear) / 2);
    return step;
  }

  /// `Step(seconds) * point` to the second order, which is exact to a millimetre within a sweep.
  Eigen::Vector3f Carry(const Eigen::Vector3f& point, double seconds) const {
    const Eigen::Vector3d start = point.cast<double>();
    const Eigen::Vector3d shift = seconds * (angular.cross(start) + linear);
    return (start + shift + seconds / 2 * angular.cross(shift)).cast<float>();
  }

  Eigen::Vector3d angular = Eigen::Vector3d::Zero();  ///< Radians a second.
  Eigen::Vector3d linear = Eigen::Vector3d::Zero();   ///< Metres a second.
};

}  // namespace frustum
