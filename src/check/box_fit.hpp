#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "frustum/projector.hpp"
#include "scan/scan_objects.hpp"

// The fit of a calibration is how well the outlines of a scan's objects fill the 2D boxes.

namespace frustum {

/// A 2D box around an object whose real size is roughly known.
struct SizedBox {
  Box2d box;
  std::array<double, 3> size{};  ///< Length, width and height, in metres.
};

/// What one camera saw of one frame.
struct FitSample {
  Calibration calibration;
  Box2d image;
  std::vector<SizedBox> boxes;
  std::shared_ptr<const std::vector<ScanObject>> objects;
};

/// The samples with only the boxes that are evidence: those that are large enough, and do not
/// repeat an earlier one, as a parked car's do while the vehicle waits.
std::vector<FitSample> SelectEvidence(std::vector<FitSample> samples);

/// Another reading of a transform from the LiDAR to the camera.
using Reading = std::function<Transform(const Transform&)>;

struct BoxFit {
  /// For each box, from 0 to 1: how well it matches the outline of an object that could be of its
  /// class.
  Eigen::ArrayXd matches;

  std::size_t Boxes() const { return matches.size(); }
  double Mean() const { return matches.size() == 0 ? 0 : matches.mean(); }
  /// Whether it gains more than `margin` a box over `other`, and `errors` standard errors.
  bool IsBetterThan(const BoxFit& other, double margin, double errors) const;
};

/// Measures the fit of many readings. The samples must outlive it.
class FitMeter {
 public:
  explicit FitMeter(std::span<const FitSample> samples);

  BoxFit Measure(const Reading& reading) const;

 private:
  std::span<const FitSample> samples_;
  std::vector<Projector> projectors_;
  Eigen::Index boxes_ = 0;
};

}  // namespace frustum
