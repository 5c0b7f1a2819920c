#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "core/frustum.hpp"
#include "geometry/heading_code.hpp"

// The geometry between Frustum-PointNet's networks, for one point or one box. The CPU's engine and
// the GPU's kernels are both compiled from it. Training has the same in LibTorch's operations. The
// inputs and constants are part of the model format: stored weights depend on them.

#ifdef __CUDACC__
#define FRUSTUM_ANYWHERE __host__ __device__
#else
#define FRUSTUM_ANYWHERE
#endif

namespace frustum {

/// The box networks see the points whose margin, the foreground logit less the background logit, is
/// positive. Where there is none, they see those that come this close to the best point.
inline constexpr float kEmptyMaskSlack = 1;
/// A side is never less than this share of its template's, whatever the network says.
inline constexpr float kMinSizeShare = 0.05F;

inline constexpr float kRefinerReach = 1;     ///< Metres from the box within which points count.
inline constexpr float kFaceBand = 0.3F;      ///< Metres from a face within which it is resolved.
inline constexpr float kFullMargin = 6;       ///< A margin beyond this says no more.
inline constexpr float kRefinerStep = 0.25F;  ///< Of the box, for one unit of output.
/// A model for any size reaches this share of each side past its ends, where that is farther.
inline constexpr float kLongReach = 0.25F;
/// Its box net's logarithms of sizes are kept within this, around those of the template.
inline constexpr float kMostLogSize = 4;
inline constexpr int kRefinerPointInputs = 12;
inline constexpr int kRefinerBoxInputs = 33;
inline constexpr int kRefinerOutputs = 9;
inline constexpr int kLabellerInputs = 8;
inline constexpr std::array kLabellerWidths{32, 16};

using Triple = std::array<float, 3>;

/// A box in the frustum frame, as in BoxTensors.
struct FrustumBox {
  Triple center{};
  Triple size{};  ///< Length, width, height.
  float heading = 0;
  float quality = 0;  ///< Only the refiner sets it.
  // Only a refiner that verifies sets these three.
  float presence = 0;     ///< The probability that the mask is that of such an object.
  float best_class = 0;   ///< The index of the most likely class.
  float class_share = 0;  ///< Its probability.
};

FRUSTUM_ANYWHERE inline float Sigmoid(float logit) { return 1 / (1 + std::exp(-logit)); }

/// Within -1 and 1. A NaN stays.
FRUSTUM_ANYWHERE inline float Saturated(float value) {
  const float above = value < -1 ? -1 : value;
  return above > 1 ? 1 : above;
}

inline constexpr float kMostSideGap = 6;  ///< In metres.

/// Writes, at intervals of `step`, how far a point is inside each side of its frustum, or 0 for a
/// side that is not known. Two such gaps tell how large an object at the point's depth must be.
FRUSTUM_ANYWHERE inline void SideGaps(const float* point, const FrustumSides& sides, float* out,
                                      std::ptrdiff_t step) {
  for (int side = 0; side < 4; ++side) {
    const float* plane = sides.planes[side].data();
    const float gap = plane[0] * point[0] + plane[1] * point[1] + plane[2] * point[2] + plane[3];
    out[side * step] = Saturated(gap / kMostSideGap) * kMostSideGap;
  }
}

/// The rule of kEmptyMaskSlack, given the frustum's `best` margin.
FRUSTUM_ANYWHERE inline bool IsMasked(float margin, float best) {
  return margin > (best > 0 ? 0 : best - kEmptyMaskSlack) || margin == best;
}

/// The centre's offset, a logit and a residual for each heading, and a logit and three residuals
/// for each size template.
constexpr int BoxNetOutputs(int classes) { return 3 + 2 * kHeadingBins + 4 * classes; }

/// A refiner that verifies adds a logit for the presence, and one for each class.
constexpr int RefinerOutputs(bool verifies, int classes) {
  return kRefinerOutputs + (verifies ? 1 + classes : 0);
}

/// Reads those added outputs.
FRUSTUM_ANYWHERE inline void DecodeVerdict(const float* outputs, int classes, FrustumBox& box) {
  const float* logits = outputs + kRefinerOutputs + 1;
  int best = 0;
  for (int k = 1; k < classes; ++k) best = logits[k] > logits[best] ? k : best;
  float sum = 0;
  for (int k = 0; k < classes; ++k) sum += std::exp(logits[k] - logits[best]);
  box.presence = Sigmoid(outputs[kRefinerOutputs]);
  box.best_class = static_cast<float>(best);
  box.class_share = 1 / sum;
}

/// The most likely box of the box net's `outputs`. The template is the class, which is given, so
/// the size logits could only get it wrong.
FRUSTUM_ANYWHERE inline FrustumBox DecodeBox(const float* outputs, const Triple& first_center,
                                             int class_index, int classes,
                                             const Triple& size_template, bool any_size) {
  const float* logits = outputs + 3;
  const float* shares = logits + 2 * kHeadingBins + classes + 3 * class_index;
  int bin = 0;
  for (int k = 1; k < kHeadingBins; ++k) bin = logits[k] > logits[bin] ? k : bin;
  FrustumBox box;
  box.heading = (static_cast<float>(bin) + logits[kHeadingBins + bin] / 2) *
                static_cast<float>(kHeadingBinWidth);
  for (int a = 0; a < 3; ++a) {
    box.center[a] = first_center[a] + outputs[a];
    const float linear = shares[a] + 1 < kMinSizeShare ? kMinSizeShare : shares[a] + 1;
    box.size[a] =
        size_template[a] *
        (any_size ? std::exp(Saturated(shares[a] / kMostLogSize) * kMostLogSize) : linear);
  }
  return box;
}

/// A box as the refiner sees it. Its axes are reflected so that the camera is on the positive side
/// of its length and its width. The faces that the sensors see are then always the same two, which
/// leaves a quarter to learn.
class BoxStance {
 public:
  FRUSTUM_ANYWHERE BoxStance(const FrustumBox& box, const FrustumSides& sides, bool any_size)
      : box_(box),
        length_{std::cos(box.heading), -std::sin(box.heading)},
        width_{-length_[1], length_[0]} {
    const Triple to_camera = Offset(sides.apex.data());
    length_sign_ = std::copysign(1.0F, to_camera[0]);
    const float width_sign = std::copysign(1.0F, to_camera[1]);
    handedness_ = length_sign_ * width_sign;
    for (float& part : length_) part *= length_sign_;
    for (float& part : width_) part *= width_sign;
    for (int a = 0; a < 3; ++a) {
      const float far = any_size ? box.size[a] * kLongReach : 0;
      per_reach_[a] = 1 / (box.size[a] / 2 + (far > kRefinerReach ? far : kRefinerReach));
    }
  }

  /// Writes the refiner's inputs for a point at intervals of `step`, and returns whether the point
  /// is near enough to count.
  FRUSTUM_ANYWHERE bool PointInputs(const float* point, float margin, float* out,
                                    std::ptrdiff_t step) const {
    const Triple offset = Offset(point);
    float farthest = 0;
    for (int a = 0; a < 3; ++a) {
      const float place = offset[a] * per_reach_[a];
      out[a * step] = Saturated(place);
      farthest = std::abs(place) > farthest ? std::abs(place) : farthest;
    }
    FaceDistances(offset, out + 3 * step, step);
    out[9 * step] = Saturated(point[kDu] * handedness_ * 0.8F);
    out[10 * step] = Saturated(point[kDv] * 0.8F);
    out[11 * step] = Saturated(margin * (1 / kFullMargin));
    return farthest < 1;
  }

  /// The same for the labeller, to which every point counts.
  FRUSTUM_ANYWHERE void LabelInputs(const float* point, float margin, float* out,
                                    std::ptrdiff_t step) const {
    FaceDistances(Offset(point), out, step);
    out[6 * step] = Saturated(margin * (1 / kFullMargin));
    out[7 * step] = box_.quality;
  }

  /// Writes kRefinerBoxInputs values. A 2D box is drawn around its object, so the 3D box should
  /// nearly touch each side of the frustum. For each side there is its normal, the gap at two
  /// scales, and whether it is known at all.
  FRUSTUM_ANYWHERE void BoxInputs(const FrustumSides& sides, float* out) const {
    const Triple to_camera = Offset(sides.apex.data());
    const float range = std::sqrt(Dot(to_camera.data(), to_camera) + 1);
    for (const float side : box_.size) *out++ = std::log(side) * 2 - 1;
    for (const float part : to_camera) *out++ = part / range;
    *out++ = std::log(range) - 3;
    *out++ = std::tanh(to_camera[2]);
    *out++ = length_sign_;
    for (int side = 0; side < 4; ++side) {
      // In a mirror image left and right change places.
      const float* plane = sides.planes[handedness_ < 0 && side % 2 == 0 ? 2 - side : side].data();
      const Triple normal = Along(plane[0], plane[1], plane[2]);
      float gap = Dot(plane, box_.center) + plane[3];
      for (int a = 0; a < 3; ++a) gap -= std::abs(normal[a]) * box_.size[a] / 2;
      for (const float part : normal) *out++ = part;
      *out++ = std::tanh(gap);
      *out++ = std::tanh(gap * 6);
      *out++ = Dot(normal.data(), normal);
    }
  }

  /// The box after the refiner's kRefinerOutputs: a shift, a scale, a turn, a logit for a heading
  /// that is off by pi, and a logit for the quality.
  FRUSTUM_ANYWHERE FrustumBox Corrected(const float* outputs) const {
    FrustumBox box = box_;
    Triple shift{};
    for (int a = 0; a < 3; ++a) {
      shift[a] = outputs[a] * std::sqrt(box.size[a]) * kRefinerStep;
      box.size[a] *= std::exp(Saturated(outputs[3 + a] * (kRefinerStep / 2)));
    }
    box.center[0] += shift[0] * length_[0] + shift[1] * width_[0];
    box.center[1] += shift[2];
    box.center[2] += shift[0] * length_[1] + shift[1] * width_[1];
    box.heading += outputs[6] * handedness_ * kRefinerStep;
    if (outputs[7] * length_sign_ > 0) box.heading += static_cast<float>(kPi);
    box.quality = Sigmoid(outputs[8]);
    return box;
  }

 private:
  FRUSTUM_ANYWHERE static float Dot(const float* a, const Triple& b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
  }

  // A vector's parts along the length, the width and the height.
  FRUSTUM_ANYWHERE Triple Along(float x, float y, float z) const {
    return {x * length_[0] + z * length_[1], x * width_[0] + z * width_[1], y};
  }

  FRUSTUM_ANYWHERE Triple Offset(const float* position) const {
    return Along(position[0] - box_.center[0], position[1] - box_.center[1],
                 position[2] - box_.center[2]);
  }

  // How far outside each of the six faces, in bands.
  FRUSTUM_ANYWHERE void FaceDistances(const Triple& offset, float* out, std::ptrdiff_t step) const {
    for (int a = 0; a < 3; ++a) {
      out[a * step] = Saturated((offset[a] - box_.size[a] / 2) * (1 / kFaceBand));
      out[(3 + a) * step] = Saturated((-offset[a] - box_.size[a] / 2) * (1 / kFaceBand));
    }
  }

  FrustumBox box_;
  // The axes' x and z. The height is along y.
  std::array<float, 2> length_;
  std::array<float, 2> width_;
  Triple per_reach_{};
  float length_sign_ = 1;  // -1 if that axis was reflected.
  float handedness_ = 1;   // -1 in a mirror image.
};

}  // namespace frustum
