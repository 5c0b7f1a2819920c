#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "formats/cloud/cloud_header.hpp"
#include "formats/cloud/point_times.hpp"
#include "frustum/scan.hpp"

// What the readers of clouds share.

namespace frustum {

struct StoredCloud {
  Scan cloud;                             ///< With the intensities as they are stored.
  std::vector<double> times;              ///< As they are stored. Only PCD and PLY files have any.
  std::string intensity_field;            ///< Empty where the format has no names.
  std::vector<std::string> other_fields;  ///< Set where none is known as an intensity.
  int type_max = 0;   ///< The largest intensity of their type, if that has 8 or 16 bits.
  std::string doubt;  ///< Set if the file hardly fits the format that was asked for.

  /// Makes room for the points, and for intensities if `wanted` has a fourth place.
  static StoredCloud For(std::size_t points, std::span<const CloudField> fields,
                         std::span<const std::size_t> wanted) {
    StoredCloud stored;
    stored.cloud.points.resize(points, Eigen::Vector3f::Zero());
    for (std::size_t k = 0; wanted.size() < 4 && k < fields.size(); ++k) {
      if (std::ranges::count(wanted, k) == 0 && k != FindTimeField(fields))
        stored.other_fields.push_back(fields[k].name);
    }
    if (wanted.size() < 4) return stored;
    stored.cloud.intensities.resize(points);
    const CloudField& field = fields[wanted[3]];
    stored.intensity_field = field.name;
    if (field.type != 'F' && field.size <= 2) {
      stored.type_max = (1 << (8 * field.size - (field.type == 'I' ? 1 : 0))) - 1;
    }
    return stored;
  }
};

/// Stores a value of point `index`: x, y, z or the intensity, for a `place` of 0 to 3.
inline void SetCloudValue(Scan& cloud, std::size_t index, std::size_t place, double value) {
  (place < 3 ? cloud.points[index][static_cast<int>(place)] : cloud.intensities[index]) =
      std::abs(value) <= std::numeric_limits<float>::max()
          ? static_cast<float>(value)
          : std::numeric_limits<float>::quiet_NaN();
}

template <typename Value>
double LoadValue(const void* bytes) {
  Value value{};
  std::memcpy(&value, bytes, sizeof value);
  return static_cast<double>(value);
}

using ValueLoader = double (*)(const void*);

/// For little-endian values.
inline ValueLoader LoaderOf(const CloudField& field) {
  const bool is_signed = field.type == 'I';
  if (field.type == 'F') return field.size == 4 ? LoadValue<float> : LoadValue<double>;
  if (field.size == 1) return is_signed ? LoadValue<std::int8_t> : LoadValue<std::uint8_t>;
  if (field.size == 2) return is_signed ? LoadValue<std::int16_t> : LoadValue<std::uint16_t>;
  if (field.size == 4) return is_signed ? LoadValue<std::int32_t> : LoadValue<std::uint32_t>;
  return is_signed ? LoadValue<std::int64_t> : LoadValue<std::uint64_t>;
}

}  // namespace frustum
