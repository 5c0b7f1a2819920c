#pragma once

#include <array>
#include <cstddef>

// The transforms of Winograd's F(4x4, 3x3), after Lavin and Gray (2016). It gives a tile of 4 x 4
// outputs of a 3 x 3 convolution from 6 x 6 inputs, with 36 products in place of 144. A pixel is a
// row of `channels` floats, and the transformed values of one of the 36 places lie `step` apart.

namespace frustum {

inline constexpr int kTileSide = 4;
inline constexpr int kPatchSide = 6;
inline constexpr int kPatchPlaces = kPatchSide * kPatchSide;
/// The transforms keep a patch on the stack, so a pixel may have no more channels than this.
inline constexpr std::ptrdiff_t kMostWinogradChannels = 256;

/// From 3 x 3 taps, each of which is a row of `channels` weights.
void TransformTaps(const std::array<const float*, 9>& taps, std::ptrdiff_t channels, float* out,
                   std::ptrdiff_t step);

/// From the pixels of a patch, by rows.
void TransformPatch(const std::array<const float*, kPatchPlaces>& pixels, std::ptrdiff_t channels,
                    float* out, std::ptrdiff_t step);

/// From the products to the pixels of a tile, by rows, with a bias and then a ReLU.
void RestoreTile(const float* products, std::ptrdiff_t step, std::ptrdiff_t channels,
                 const float* bias,
                 const std::array<float*, std::size_t{kTileSide} * kTileSide>& pixels);

}  // namespace frustum
