#include "results/finished_run.hpp"

#include "frustum/error.hpp"

namespace frustum {

std::unique_ptr<FrameSource> OpenFramesOf(const RunSummary& summary,
                                          const DataOverrides& overrides) {
  const std::filesystem::path data =
      overrides.data.value_or(summary.data_path.empty() ? summary.data : summary.data_path);
  if (!overrides.data && !std::filesystem::exists(data)) {
    throw InputError(
        data, "the results were made from this, but it is not there: name its place with --data");
  }
  SourceOptions reading = overrides.reading.value_or(summary.reading);
  reading.opens_images = true;
  return OpenFrames(data, reading, Needs::kScans);
}

}  // namespace frustum
