#include "exports/export.hpp"

#include <algorithm>
#include <set>

#include "core/classes.hpp"
#include "core/options.hpp"
#include "core/ordered_map.hpp"
#include "exports/export_job.hpp"
#include "io/text.hpp"
#include "sources/sequences.hpp"

namespace frustum {
namespace exports {
namespace {

struct Tool {
  const char* name;
  std::size_t (*write)(ExportJob&);
};

constexpr auto kTools = std::to_array<Tool>({{"cvat", ExportToCvat},
                                             {"sustech", ExportToSustech},
                                             {"labelcloud", ExportToLabelCloud},
                                             {"openpcdet", ExportToOpenPcdet},
                                             {"nuscenes", ExportToNuscenes},
                                             {"kitti-mot", ExportToKittiMot}});

// Where one camera's results have KITTI's lines alone, only the points tell which objects are kept.
ExportFrame ReadExportFrame(const FrameSource& source, const OutputFolder& results,
                            const TimedFrame& timed, double min_score) {
  Frame frame = source.ReadBlankFrame(timed.id);
  const bool needs_points = !exists(results.LidarBoxesPath(timed.id)) && results.HasBoxes(timed.id);
  if (needs_points) frame.cloud = source.ReadCloud(timed.id);
  FrameObjects found =
      needs_points ? results.Read(frame, min_score) : results.ReadObjects(frame, min_score);
  std::erase_if(found.objects,
                [](const FrameObject& one) { return one.status != ObjectStatus::kKept; });
  return {timed.id, FileNameFor(timed.id), timed.moment, std::move(found.objects)};
}

void ReadResults(const OutputFolder& results, const RunSummary& run, ExportJob& job) {
  const std::vector<std::string> ids = results.ListIds();
  if (ids.empty()) throw InputError(results.Root(), "has no results to export");
  std::set<std::string> names;
  for (const Sequence& sequence : OrderInTime(job.source, ids, job.reporter)) {
    std::vector<ExportFrame>& frames =
        job.sequences.emplace_back(FileNameFor(sequence.name)).frames;
    OrderedMap(
        sequence.frames.size(),
        [&](std::size_t k) {
          return ReadExportFrame(job.source, results, sequence.frames[k], run.min_score);
        },
        [&](ExportFrame frame) {
          if (!names.insert(frame.name).second) {
            throw InputError(results.Root(),
                             "has two scenes whose files would be named " + Quoted(frame.name));
          }
          for (FrameObject& object : frame.objects) {
            if (!FindClass(job.classes, object.class_name))
              job.classes.push_back(object.class_name);
            object.class_name = job.classes[FindClass(job.classes, object.class_name).value_or(0)];
          }
          frames.push_back(std::move(frame));
        });
  }
  job.frames = ids.size();
}

}  // namespace
}  // namespace exports

std::vector<std::string> ExportTools() {
  std::vector<std::string> names;
  names.reserve(exports::kTools.size());
  for (const exports::Tool& tool : exports::kTools) names.emplace_back(tool.name);
  return names;
}

ExportSummary ExportResults(const FrameSource& source, const OutputFolder& results,
                            const RunSummary& run, const ExportOptions& options,
                            Reporter& reporter) {
  const auto* tool = std::ranges::find(exports::kTools, options.tool, &exports::Tool::name);
  RequireOption(tool != exports::kTools.end(), "--to", options.tool,
                fmt::format("one of {}", fmt::join(ExportTools(), ", ")));
  if (options.camera) {
    const std::vector<std::string>& cameras = source.Facts().cameras;
    if (options.tool != "kitti-mot") throw OptionError("--camera is for --to kitti-mot");
    RequireOption(std::ranges::count(cameras, *options.camera) > 0, "--camera", *options.camera,
                  fmt::format("one of {}", fmt::join(cameras, ", ")));
  }
  ExportFolder out(options.out, reporter);
  exports::ExportJob job{source, options, out, reporter, run.classes};
  exports::ReadResults(results, run, job);
  reporter.Progress(exports::kExportTask, 0, job.frames, "");
  const std::size_t boxes = tool->write(job);
  return {job.frames, boxes, out.Spared()};
}

}  // namespace frustum
