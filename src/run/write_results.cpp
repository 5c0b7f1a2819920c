#include "run/write_results.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/classes.hpp"
#include "core/options.hpp"
#include "core/road_classes.hpp"
#include "correct/returned_labels.hpp"
#include "io/files.hpp"
#include "io/folder_lock.hpp"
#include "report/run_report.hpp"
#include "results/result_files.hpp"
#include "results/result_tracks.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

void CheckOwnObjects(const Frame& frame, const FrameObjects& found) {
  RequireInRange("the number of objects", found.objects.size(), 0, kMaxObjectsPerScene);
  if (found.point_instances.size() != frame.cloud.points.size()) {
    throw OptionError(fmt::format("the frame {} has {} points, but its point_instances has {}",
                                  frame.id, frame.cloud.points.size(),
                                  found.point_instances.size()));
  }
  for (const FrameObject& object : found.objects) {
    const auto is_stray = [&](const Sighting& one) { return one.view >= frame.views.size(); };
    if (std::ranges::any_of(object.sightings, is_stray))
      throw OptionError("an object has a sighting in a view that the frame " + frame.id + " lacks");
    if (object.class_name.empty() || object.box.size.minCoeff() <= 0)
      throw OptionError("an object of the frame " + frame.id + " has no class name, or no size");
  }
}

RunSummary WriteOwnFrames(const FrameSource& source, std::span<const std::string> ids,
                          const ObjectSupply& supply, ResultFiles& files, Reporter& reporter) {
  constexpr std::string_view kTask = "Writing scenes";
  // The classes get the numbers that frustum infer gives them.
  RunSummary summary{.cameras = source.Facts().cameras, .classes = RoadClasses()};
  std::erase(summary.classes, kAnyClass);
  TrackingSummary tracking{.has_poses = true};
  reporter.Progress(kTask, 0, ids.size(), "");
  for (std::size_t k = 0; k < ids.size(); ++k) {
    Frame frame = source.ReadBlankFrame(ids[k]);
    frame.cloud = source.ReadCloud(ids[k]);
    FrameObjects found = supply(k);
    CheckOwnObjects(frame, found);
    for (FrameObject& object : found.objects) {
      object.class_name = EnlistClass(summary.classes, object.class_name);
      if (object.track) summary.tracking.emplace();
    }
    RequireInRange("the number of classes", summary.classes.size(), 0, kMaxClasses);
    files.Write(frame, found, {summary.classes});
    SceneOutcome outcome{.id = ids[k], .has_image = true, .points = frame.cloud.points.size()};
    outcome.Count(found, summary.classes);
    summary.instances.resize(summary.classes.size());
    summary.kept.resize(summary.classes.size());
    outcome.AddTo(summary);
    tracking.filled += outcome.filled;
    tracking.has_poses = tracking.has_poses && frame.moment && frame.moment->world_from_lidar;
    reporter.Progress(kTask, k + 1, ids.size(), "");
  }
  if (summary.tracking) summary.tracking = tracking;
  return summary;
}

}  // namespace

void WriteResults(const FrameSource& source, const SourceOrigin& origin,
                  std::span<const std::string> ids, const ObjectSupply& supply, const fs::path& out,
                  bool with_report, Reporter& reporter) {
  const FolderLock lock(out);
  if (!fs::is_empty(out)) throw OptionError(out.string() + " holds files: choose a new folder");
  const OutputFolder output(out);
  try {
    output.MarkCorrected();
    output.AddLidars(source.Facts().lidars);
    if (!origin.motion.sequences.empty())
      WriteFile(output.MotionPath(), FormatMotion(origin.motion));
    ResultFiles files(output);
    RunSummary summary = WriteOwnFrames(source, ids, supply, files, reporter);
    summary.data = source.Facts().root.string();
    summary.data_path = fs::absolute(origin.data);
    summary.reading = origin.reading.Anchored(source.Facts().parts[0].root);
    summary.box_source = "Python";
    if (summary.tracking)
      summary.tracking->tracks = WriteTrackList(source, output, summary, reporter);
    files.Replace(output.SummaryPath(), FormatRunSummary(summary), reporter);
    if (with_report) WriteRunReport(out, summary, source, ids, reporter);
  } catch (...) {
    std::error_code ignored;
    fs::remove_all(out, ignored);  // It was empty, and half of the results would be in the way.
    throw;
  }
}

}  // namespace frustum
