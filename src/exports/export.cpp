#include "exports/export.hpp"

#include <algorithm>
#include <set>

#include "core/classes.hpp"
#include "core/options.hpp"
#include "core/ordered_map.hpp"
#include "correct/returned_labels.hpp"
#include "exports/export_job.hpp"
#include "io/text.hpp"
#include "results/result_files.hpp"
#include "sources/class_map.hpp"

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

void TakeLabels(const ExportJob& job, std::span<ResultFrame> frames) {
  std::size_t labelled = 0;
  const auto read = [&](const std::string& id) -> std::optional<ReturnedLabels> {
    if (!job.source.HasLabels(id)) return std::nullopt;
    ++labelled;
    return ReturnedLabels{.objects = job.source.ReadLidarLabels(id), .drift = kCvatDrift};
  };
  ApplyLabels(read, frames, job.reporter);
  job.reporter.Note(
      fmt::format("{} of the {} scenes get the labels' boxes in place of the results'", labelled,
                  frames.size()));
}

// Each object on a track has that track's confidence.
std::vector<ResultFrame> ReadKeptObjects(const OutputFolder& results, const RunSummary& run,
                                         const ExportJob& job) {
  std::vector<ResultFrame> frames =
      ReadResultFrames(job.source, results, run, WhichObjects::kAll, job.reporter);
  const ClassMap class_map(job.options.class_map);
  for (ResultFrame& frame : frames) {
    for (FrameObject& object : frame.objects) class_map.Rename(object.class_name);
  }
  // A new track must not get the id of a rejected one.
  if (job.options.prefers_labels) TakeLabels(job, frames);
  for (ResultFrame& frame : frames) {
    std::erase_if(frame.objects,
                  [](const FrameObject& one) { return one.status != ObjectStatus::kKept; });
  }
  for (const ResultTrack& track : ListTracks(frames)) {
    for (const auto& [frame, object] : track.places)
      frames[frame].objects[object].confidence = track.confidence;
  }
  return frames;
}

// Throws if the results were made from another scan.
std::string CheckedScan(const FrameSource& source, const OutputFolder& results,
                        const std::string& id) {
  Frame frame = source.ReadBlankFrame(id);
  frame.cloud = source.ReadCloud(id);
  results.Read(frame, 0);
  return ScanChecksum(frame.cloud);
}

void ReadResults(const OutputFolder& results, const RunSummary& run, ExportJob& job) {
  std::vector<ResultFrame> frames = ReadKeptObjects(results, run, job);
  if (frames.empty()) throw InputError(results.Root(), "has no results to export");
  std::set<std::string> names;
  OrderedMap(
      "Reading results", job.reporter, frames.size(),
      [&](std::size_t k) { return CheckedScan(job.source, results, frames[k].id); },
      [&](std::string checksum) {
        const std::size_t k = job.frames++;
        ResultFrame& frame = frames[k];
        const std::string name = FileNameFor(frame.id);
        if (!names.insert(name).second)
          throw InputError(results.Root(),
                           "has two scenes whose files would be named " + Quoted(name));
        for (FrameObject& object : frame.objects)
          object.class_name = EnlistClass(job.classes, object.class_name);
        if (k == 0 || frame.sequence != frames[k - 1].sequence)
          job.sequences.emplace_back(FileNameFor(frame.sequence));
        job.sequences.back().frames.push_back(
            {frame.id, name, frame.moment, std::move(frame.objects), std::move(checksum)});
      });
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
  if (!options.prefers_labels) ClassMap(options.class_map).WarnOfAbsent(run.classes, reporter);
  ExportFolder out(options.out, reporter);
  exports::ExportJob job{source, options, out, reporter, exports::MappedClasses(run, options)};
  exports::ReadResults(results, run, job);
  out.Claim(options.tool, source, exports::ScansOf(job));
  reporter.Progress(exports::kExportTask, 0, job.frames, "");
  const std::size_t boxes = tool->write(job);
  out.Finish();
  return {job.frames, boxes, out.Spared()};
}

}  // namespace frustum
