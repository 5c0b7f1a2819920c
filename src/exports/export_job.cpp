#include "exports/export_job.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/colors.hpp"

namespace frustum::exports {

void ExportJob::Advance() { reporter.Progress(kExportTask, ++done, frames, ""); }

bool ExportJob::HasTracks() const {
  for (const ExportSequence& sequence : sequences) {
    for (const ExportFrame& frame : sequence.frames) {
      if (std::ranges::any_of(frame.objects,
                              [](const FrameObject& one) { return one.track.has_value(); }))
        return true;
    }
  }
  return false;
}

OrderedJson Numbers(std::initializer_list<double> values) {
  OrderedJson numbers = OrderedJson::array();
  for (const double value : values)
    numbers.push_back(std::round(value * 1e6) / 1e6 + 0.0);  // Never -0.
  return numbers;
}

OrderedJson Numbers(const Eigen::Vector3d& values) {
  return Numbers({values.x(), values.y(), values.z()});
}

OrderedJson NamedNumbers(const Eigen::Vector3d& values, std::array<const char*, 3> names) {
  const OrderedJson numbers = Numbers(values);
  return {{names[0], numbers[0]}, {names[1], numbers[1]}, {names[2], numbers[2]}};
}

double ShownConfidence(const FrameObject& object) {
  return std::floor(100 * object.confidence.value_or(0) + 1e-9) / 100;
}

std::string ClassColor(std::size_t index) {
  return fmt::format("#{:02x}", fmt::join(InstanceColor(index), ""));
}

TrackNumbers::TrackNumbers(const ExportSequence& sequence) {
  for (const ExportFrame& frame : sequence.frames) {
    for (const FrameObject& object : frame.objects)
      last_ = std::max<std::int64_t>(last_, object.track.value_or(0));
  }
}

}  // namespace frustum::exports
