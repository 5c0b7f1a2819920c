#pragma once

#include "frustum/frame.hpp"
#include "geometry/box_window.hpp"

namespace frustum {

inline constexpr double kMuchSlant = 0.21;  ///< 12 degrees.

/// The turn that stands a rolled camera's image upright. Detectors and the networks know only
/// upright objects, so they work in the *upright image*: the smallest rectangle around the turned
/// one. Files and results keep to the pixels of the *stored image*.
class Straightening {
 public:
  /// Takes the roll from the view's level frame. One within a few degrees of a quarter turn counts
  /// as that, and so moves whole pixels.
  explicit Straightening(const View& view);
  /// `roll` is the clockwise turn that an image of this size needs.
  Straightening(const Box2d& stored, double roll);

  bool IsNone() const { return upright_from_stored_.linear().isIdentity(); }
  /// Whether it is more than this far from a quarter turn, so that an upright rectangle is slanted
  /// in the stored image.
  bool IsOblique(double least = 0) const {
    return upright_from_stored_.linear().cwiseAbs().maxCoeff() < std::cos(least);
  }
  Straightening Inverse() const;

  /// The calibration that projects into the upright image.
  Calibration Upright(Calibration calibration) const;
  /// What the camera would see of the upright image if it were not slanted. Detectors scale an
  /// image to a fixed size, so the whole of it would shrink the objects.
  Box2d LevelWindow() const;
  /// All of it, or one part. The corners that the stored image does not cover are grey.
  Image Upright(const Image& image, std::optional<Box2d> part = {}) const;
  View Upright(const View& view) const;
  /// The box around the same object in the upright image. It is an estimate if the roll is oblique
  /// and the detection does not know it.
  Box2d Upright(const Detection& detection) const;

  /// Gives a detection the box of the stored image that stands for an upright one.
  void Store(const Box2d& upright, Detection& detection) const;
  /// The sides of an upright box that run off the stored image's slanted edges.
  CutSides SidesOffImage(const Box2d& upright) const;

 private:
  Eigen::Isometry2d upright_from_stored_;
  Box2d stored_;
  Box2d upright_;
};

}  // namespace frustum
