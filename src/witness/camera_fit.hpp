#pragma once

#include <span>

#include "witness/look.hpp"

// How well one camera's 2D boxes lie on the scans' proposals, as the camera is and when it is
// turned a little.

namespace frustum::witness {

struct CameraFit {
  /// Each 2D box adds up to 1, for the proposal that it lies on best.
  double as_it_is = 0;
  double turned = 0;
  Eigen::Vector3d turn = Eigen::Vector3d::Zero();  ///< As in CameraCorrection.
};

class CameraFitter {
 public:
  /// Takes those of the looks that are this camera's. They must outlive the fitter.
  CameraFitter(std::span<const Look> looks, std::size_t view);

  /// The looks that it took.
  std::span<const Look* const> Looks() const { return looks_; }
  /// How many of their 2D boxes are sure and whole.
  std::size_t Boxes() const;
  /// `steps` has, for each of Looks(), the way that the LiDAR went from its scan to its image.
  CameraFit Fit(std::span<const Transform> steps) const;

 private:
  // In the image plane at a depth of 1.
  struct PlaneBox {
    Eigen::Vector2d center;
    Eigen::Vector2d size;
    std::string class_name;
  };
  struct Pair;
  std::vector<Pair> ListPairs(std::span<const Transform> steps) const;

  std::vector<const Look*> looks_;
  std::vector<std::vector<PlaneBox>> boxes_;  // For each look.
};

}  // namespace frustum::witness
