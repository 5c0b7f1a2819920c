#include "results/finished_run.hpp"

#include <algorithm>

#include "frustum/error.hpp"
#include "results/summary_json.hpp"

namespace frustum {

std::unique_ptr<FrameSource> OpenFramesOf(const OutputFolder& results, const RunSummary& summary,
                                          const DataOverrides& overrides) {
  const std::filesystem::path data =
      overrides.data.value_or(summary.data_path.empty() ? summary.data : summary.data_path);
  if (!overrides.data && !std::filesystem::exists(data)) {
    throw InputError(
        data, "the results were made from this, but it is not there: name its place with --data");
  }
  SourceOptions reading = MergeReading(summary.reading, overrides.reading, overrides.given);
  reading.may_lack_labels = std::ranges::count(overrides.given, "label-dir") == 0;
  reading.opens_images = true;
  std::unique_ptr<FrameSource> source = OpenFrames(data, reading, Needs::kScans);
  source->UseMotion(results.ReadMotion());
  return source;
}

}  // namespace frustum
