#pragma once

#include <optional>
#include <span>

#include "core/sweep.hpp"
#include "formats/cloud/cloud_header.hpp"

// The times that LiDARs' drivers store with their points.

namespace frustum {

std::optional<std::size_t> FindTimeField(std::span<const CloudField> fields);

/// Turns a sweep's stored times into seconds. Their unit is the largest of seconds, milli-, micro-
/// and nanoseconds in which the sweep is short enough. It drops times that fit no unit.
void ConvertTimesToSeconds(Sweep& sweep);

}  // namespace frustum
