#pragma once

#include <cmath>

#include "core/angles.hpp"

namespace frustum {

inline constexpr int kHeadingBins = 12;
inline constexpr double kHeadingBinWidth = 2 * kPi / kHeadingBins;

/// A heading as the box network predicts it (Qi et al. 2018, section 4.3).
struct HeadingCode {
  int bin = 0;          ///< Bin k is centred on k bin widths.
  double residual = 0;  ///< In half bin widths: -1 to 1.
};

/// The bin is wrapped as an integer, so no rounding can put it out of range.
inline HeadingCode EncodeHeading(double heading) {
  const double in_bins = WrapAngle(heading) / kHeadingBinWidth;
  const double nearest = std::round(in_bins);
  return {(static_cast<int>(nearest) + kHeadingBins) % kHeadingBins, 2 * (in_bins - nearest)};
}

}  // namespace frustum
