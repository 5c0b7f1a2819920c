#include "engine/detr/cell_places.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace frustum {
namespace {

// For each of `count` places along one axis, sines and cosines of `width / 2` wavelengths.
std::vector<float> AxisWaves(std::int64_t count, std::int64_t width) {
  std::vector<float> waves;
  for (std::int64_t place = 1; place <= count; ++place) {
    const double angle =
        2 * std::numbers::pi * static_cast<double>(place) / static_cast<double>(count);
    for (std::int64_t k = 0; k < width; ++k) {
      const double phase =
          angle / std::pow(10000, static_cast<double>(k - k % 2) / static_cast<double>(width));
      waves.push_back(static_cast<float>(k % 2 == 0 ? std::sin(phase) : std::cos(phase)));
    }
  }
  return waves;
}

}  // namespace

std::vector<float> CellPlaces(std::int64_t rows, std::int64_t columns, std::int64_t width) {
  const std::int64_t half = width / 2;
  const std::vector<float> down = AxisWaves(rows, half);
  const std::vector<float> across = AxisWaves(columns, half);
  std::vector<float> places(rows * columns * width);
  for (std::int64_t cell = 0; cell < rows * columns; ++cell) {
    std::copy_n(&down[cell / columns * half], half, &places[cell * width]);
    std::copy_n(&across[cell % columns * half], half, &places[cell * width + half]);
  }
  return places;
}

}  // namespace frustum
