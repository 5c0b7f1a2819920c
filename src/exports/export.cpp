#include "exports/export.hpp"

#include <algorithm>
#include <set>

#include "core/classes.hpp"
#include "core/options.hpp"
#include "core/ordered_map.hpp"
#include "exports/export_job.hpp"
#include "io/text.hpp"
#include "results/result_files.hpp"
#include "sources/class_map.hpp"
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

ExportFrame ReadExportFrame(const ExportJob& job, const OutputFolder& results,
                            const TimedFrame& timed, double min_score) {
  Frame frame = job.source.ReadBlankFrame(timed.id);
  frame.cloud = job.source.ReadCloud(timed.id);
  std::vector<FrameObject> objects = results.Read(frame, min_score).objects;
  std::erase_if(objects, [](const FrameObject& one) { return one.status != ObjectStatus::kKept; });
  const ClassMap class_map(job.options.class_map);
  for (FrameObject& object : objects) class_map.Rename(object.class_name);
  if (job.options.prefers_labels && job.source.HasLabels(timed.id))
    objects = job.source.ReadLidarLabels(timed.id);
  return {timed.id, FileNameFor(timed.id), timed.moment, std::move(objects),
          ScanChecksum(frame.cloud)};
}

void ReadResults(const OutputFolder& results, const RunSummary& run, ExportJob& job) {
  const std::vector<std::string> ids = results.ListIds();
  if (ids.empty()) throw InputError(results.Root(), "has no results to export");
  constexpr std::string_view kReadingTask = "Reading results";
  job.reporter.Progress(kReadingTask, 0, ids.size(), "");
  std::set<std::string> names;
  for (const Sequence& sequence : OrderInTime(job.source, ids, job.reporter)) {
    std::vector<ExportFrame>& frames =
        job.sequences.emplace_back(FileNameFor(sequence.name)).frames;
    OrderedMap(
        sequence.frames.size(),
        [&](std::size_t k) {
          return ReadExportFrame(job, results, sequence.frames[k], run.min_score);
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
          job.reporter.Progress(kReadingTask, names.size(), ids.size(), "");
        });
  }
  job.frames = ids.size();
  if (!job.options.prefers_labels) return;
  const auto is_labelled = [&](const std::string& id) { return job.source.HasLabels(id); };
  job.reporter.Note(
      fmt::format("{} of the {} scenes get the labels' boxes in place of the results'",
                  std::ranges::count_if(ids, is_labelled), ids.size()));
}

void WarnOfUntrackedEdits(const OutputFolder& results, Reporter& reporter) {
  if (!results.IsTracked()) return;
  const OutputFolder untracked = results.Untracked();
  const ResultFiles files(untracked);
  const auto tracked_at = std::filesystem::last_write_time(results.SummaryPath());
  for (const std::string& id : untracked.ListIds()) {
    const std::filesystem::path path = untracked.LidarBoxesPath(id);
    if (std::error_code missing;
        last_write_time(path, missing) <= tracked_at || !files.HasEditedBoxes(id))
      continue;
    reporter.Warn(
        path.string() +
        " was edited after tracking, so the export lacks that edit: run frustum track first");
    return;
  }
}

// Without those that a class map has renamed.
std::vector<std::string> MappedClasses(const RunSummary& run, const ExportOptions& options) {
  const ClassMap class_map(options.class_map);
  std::vector<std::string> classes;
  for (std::string name : run.classes) {
    class_map.Rename(name);
    if (!FindClass(classes, name)) classes.push_back(name);
  }
  return classes;
}

ExportedScans ScansOf(const ExportJob& job) {
  ExportedScans scans;
  for (const ExportSequence& sequence : job.sequences) {
    for (const ExportFrame& frame : sequence.frames) scans[frame.id] = frame.scan_checksum;
  }
  return scans;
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
  if (options.tool == "kitti-mot" && source.Facts().cameras.empty())
    throw OptionError("--to kitti-mot describes the view of a camera, and this drive has none");
  if (options.camera) {
    const std::vector<std::string>& cameras = source.Facts().cameras;
    if (options.tool != "kitti-mot") throw OptionError("--camera is for --to kitti-mot");
    RequireOption(std::ranges::count(cameras, *options.camera) > 0, "--camera", *options.camera,
                  fmt::format("one of {}", fmt::join(cameras, ", ")));
  }
  exports::WarnOfUntrackedEdits(results, reporter);
  ExportFolder out(options.out, reporter);
  exports::ExportJob job{source, options, out, reporter, exports::MappedClasses(run, options)};
  exports::ReadResults(results, run, job);
  out.Claim(source, exports::ScansOf(job));
  reporter.Progress(exports::kExportTask, 0, job.frames, "");
  const std::size_t boxes = tool->write(job);
  out.Finish();
  return {job.frames, boxes, out.Spared()};
}

}  // namespace frustum
