#include "frustum/recording.hpp"

#include <algorithm>

#include "api/warning_relay.hpp"
#include "core/numbering.hpp"
#include "core/options.hpp"
#include "frustum/tracker.hpp"
#include "run/label_folder.hpp"
#include "scan/up.hpp"
#include "track/own_poses.hpp"

namespace frustum {
namespace {

RecordingSummary SumOfRecordings(std::span<const RecordingOutcome> outcomes) {
  RecordingSummary all;
  for (const RecordingOutcome& one : outcomes) {
    all.frames += one.frames;
    all.objects += one.objects;
    if (one.tracks) all.tracks = all.tracks.value_or(0) + *one.tracks;
    if (one.error) all.skipped.push_back(*one.error);
  }
  return all;
}

}  // namespace

RecordingSummary LabelRecording(const RecordingOptions& options) {
  RunOptions run{.data = options.data,
                 .out = options.out,
                 .split = options.split,
                 .track = options.track,
                 .report = options.report,
                 .redo = options.redo};
  run.labelling = {
      .boxes = {options.boxes}, .detector = options.detector, .segmenter = options.segmenter};
  run.track_refiner = options.track_refiner;
  WarningRelay relay(options.segmenter.on_warning, options.on_note);
  if (const auto outcomes = LabelFolder(run, relay)) return SumOfRecordings(*outcomes);
  const RunSummary done = LabelRecording(run, relay);
  RecordingSummary summary{done.scenes, done.Kept()};
  if (done.tracking) summary.tracks = done.tracking->tracks;
  for (const SkippedScene& scene : done.skipped_scenes) summary.skipped.push_back(scene.reason);
  return summary;
}

std::vector<FrameObjects> Refine(std::span<const Frame> frames, std::span<const FrameObjects> found,
                                 const TrackerOptions& options) {
  RequireOption(found.size() == frames.size(), "the number of results", found.size(),
                "that of the frames");
  std::vector<Eigen::Vector3d> ups(frames.size());
  std::ranges::transform(frames, ups.begin(), SettledUp);
  const auto supply = [&](std::size_t k, bool with_points) {
    const Frame& frame = frames[k];
    return tracking::FoundFrame{{.cloud = with_points ? frame.cloud : Scan(),
                                 .views = std::vector<View>(frame.views.size()),
                                 .up = ups[k],
                                 .moment = frame.moment,
                                 .protocol = frame.protocol},
                                found[k]};
  };
  Reporter silent;
  const std::array sizes{frames.size()};
  const tracking::RefinedTracks tracks(sizes, tracking::WithOwnPoses(sizes, supply), options, {},
                                       silent);
  std::vector<FrameObjects> tracked;
  tracked.reserve(frames.size());
  for (std::size_t k = 0; k < frames.size(); ++k)
    tracked.push_back(WithKeptFirst(tracks.ObjectsOf(k, supply(k, true))));
  return tracked;
}

}  // namespace frustum
