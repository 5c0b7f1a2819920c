#include "viewer/instance_source.hpp"

#include <map>
#include <set>

#include <fmt/format.h>

#include "frustum/tracker.hpp"
#include "results/output_folder.hpp"

namespace frustum::viewer {
namespace {

ShownInstances Sort(FrameObjects found, const FrameDetections& detections, double min_score) {
  ShownInstances shown{.found = std::move(found), .unused = FrameDetections(detections.size())};
  std::set<std::pair<std::size_t, std::size_t>> used;
  for (std::size_t k = 0; k < shown.found.objects.size(); ++k) {
    const FrameObject& object = shown.found.objects[k];
    (object.status == ObjectStatus::kKept ? shown.strong : shown.weak).push_back(k);
    for (const Sighting& seen : object.sightings) used.emplace(seen.view, seen.detection_index);
  }
  for (std::size_t view = 0; view < detections.size(); ++view) {
    for (std::size_t i = 0; i < detections[view].size(); ++i) {
      if (used.contains({view, i}) || detections[view][i].score < min_score) continue;
      shown.unused[view].push_back(detections[view][i]);
    }
  }
  return shown;
}

constexpr std::string_view kTrueBoxes = "the labels' 2D boxes";

InstanceSource OpenStored(const ViewOptions& options) {
  const OutputFolder results(options.results);
  const std::string boxes = results.ReadBoxSource().value_or("not known");
  return {.find =
              [results, min_score = options.labelling.segmenter.min_score](const Frame& frame) {
                return Sort(results.Read(frame, min_score), {}, min_score);
              },
          .description = {fmt::format("Objects from: {}", boxes == "labels" ? kTrueBoxes : boxes),
                          "Results: " + options.results.string()}};
}

}  // namespace

InstanceSource OpenInstanceSource(const SceneList& scenes, const ViewOptions& options,
                                  std::span<const Sequence> followed, Reporter& reporter) {
  if (!options.results.empty()) return OpenStored(options);

  const FrameSource& source = *scenes.source;
  LabellingOptions chosen = options.labelling;
  BoxOptions& boxes = chosen.boxes;
  std::optional<Find>& wanted = chosen.segmenter.find;
  const bool names_scans =
      !chosen.boxes_3d.empty() || chosen.segmenter.proposer || chosen.segmenter.reach;
  if (!chosen.detector && boxes.boxes.empty() &&
      wanted.value_or(names_scans ? Find::kLidar : Find::kCameras) != Find::kLidar) {
    boxes.boxes = FindBoxes(source);
    // A detector would take seconds for each frame.
    if (boxes.boxes.empty() && !wanted) wanted = Find::kLidar;
  }
  chosen.Check();
  chosen.SettleFind(source, scenes.ids);
  // TBB has the cores.
  const auto labelling = std::make_shared<const Labelling>(
      OpenLabelling(chosen, source, scenes.ids, {.threads = 1}, {}, reporter));
  std::map<std::string, std::pair<std::shared_ptr<Tracker>, Moment>> trackers;
  for (const Sequence& sequence : followed) {
    const auto tracker =
        std::make_shared<Tracker>(TrackerOptions{.are_ids_shared = boxes.AreLabels(source)});
    for (const auto& [id, moment] : sequence.frames) trackers[id] = {tracker, moment};
  }
  const auto find = [labelling, trackers](const Frame& frame) {
    const FrameDetections detections = labelling->detector->DetectAll(frame);
    LabelledFrame labelled =
        labelling->labeller.Label(frame, detections, labelling->detector->Detect3d(frame.id));
    if (const auto found = trackers.find(frame.id); found != trackers.end()) {
      labelled.frame.moment = found->second.second;
      found->second.first->Update(labelled.frame, labelled.found);
    }
    return Sort(std::move(labelled.found), detections, labelling->labeller.Options().min_score);
  };
  return {
      find,
      {fmt::format("Objects from: {}", boxes.AreLabels(source) ? kTrueBoxes : chosen.BoxSource()),
       fmt::format("Model: {}, on {}",
                   chosen.segmenter.model.value_or(ModelFile(chosen.segmenter).stem()),
                   labelling->labeller.GetDevice().Name())}};
}

}  // namespace frustum::viewer
