#include "formats/cloud/point_times.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "io/text.hpp"

namespace frustum {

// Velodyne's, Ouster's, Livox's, Autoware's, and that of Hesai and RoboSense.
std::optional<std::size_t> FindTimeField(std::span<const CloudField> fields) {
  for (const char* name : {"time", "t", "offset_time", "time_stamp", "timestamp"}) {
    const auto found = std::ranges::find_if(fields, [&](const CloudField& field) {
      return field.count == 1 && Lowered(field.name) == name;
    });
    if (found != fields.end()) return found - fields.begin();
  }
  return std::nullopt;
}

void ConvertTimesToSeconds(Sweep& sweep) {
  constexpr double kLongestSweep = 0.5;
  std::vector<double>& times = sweep.times;
  // A missing return may have any time.
  const auto counts = [&](std::size_t i) {
    return std::isfinite(times[i]) && IsReturn(sweep.scan.points[i]);
  };
  double first = INFINITY;
  double last = -INFINITY;
  for (std::size_t i = 0; i < times.size(); ++i) {
    if (!counts(i)) continue;
    first = std::min(first, times[i]);
    last = std::max(last, times[i]);
  }
  const std::array units{1.0, 1e-3, 1e-6, 1e-9};
  const auto* unit = std::ranges::find_if(
      units, [&](double one) { return (last - first) * one <= kLongestSweep; });
  if (first > last || unit == units.end() || (first == 0 && last == 0)) times.clear();
  for (std::size_t i = 0; i < times.size(); ++i) times[i] = (counts(i) ? times[i] : first) * *unit;
}

}  // namespace frustum
