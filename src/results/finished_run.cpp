#include "results/finished_run.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "frustum/error.hpp"
#include "results/summary_json.hpp"

namespace frustum {

RunSummary ReadFinishedSummary(const OutputFolder& results) {
  if (!exists(results.Root())) throw InputError(results.Root(), "no such folder");
  results.RequireOneRecording();
  if (!exists(results.SummaryPath())) {
    throw InputError(
        results.Root(),
        fmt::format(
            "has no summary.json, so it holds no finished results: run frustum {} to its end",
            results.IsCorrected() ? "correct" : "infer"));
  }
  return FollowMove(results, ReadRunSummary(results.SummaryPath()));
}

RunSummary FollowMove(const OutputFolder& results, RunSummary summary) {
  const auto now = [](const std::filesystem::path& stored, const std::filesystem::path& own) {
    std::error_code ignored;
    const bool has_moved =
        stored.filename() == own.filename() && !exists(stored, ignored) && exists(own, ignored);
    return has_moved ? absolute(own) : stored;
  };
  summary.data_path = now(summary.data_path, results.DrivePath());
  summary.reading.rig = now(summary.reading.rig, OutputFolder(results.Top()).RigPath());
  return summary;
}

void RecordOverrides(const DataOverrides& overrides, const FrameSource& source,
                     RunSummary& summary) {
  if (overrides.data) summary.data_path = std::filesystem::absolute(*overrides.data);
  summary.reading = MergeReading(
      summary.reading, overrides.reading.Anchored(source.Facts().parts[0].root), overrides.given);
}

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
