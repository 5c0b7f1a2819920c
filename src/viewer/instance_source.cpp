#include "viewer/instance_source.hpp"

#include <set>

#include <fmt/format.h>

#include "io/bundled_models.hpp"
#include "label/object_finder.hpp"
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

constexpr std::string_view kTrueBoxes = "the true ones, from the labels";

InstanceSource OpenStored(const ViewOptions& options) {
  const OutputFolder results(options.results);
  const std::string boxes = results.ReadBoxSource().value_or("not known");
  return {.find =
              [results, min_score = options.min_score](const Frame& frame) {
                return Sort(results.Read(frame, min_score), {}, min_score);
              },
          .description = {fmt::format("2D boxes: {}", boxes == "labels" ? kTrueBoxes : boxes),
                          "Results: " + options.results.string()}};
}

}  // namespace

InstanceSource OpenInstanceSource(const SceneList& scenes, const ViewOptions& options,
                                  std::optional<Networks>& networks, Reporter& reporter) {
  if (!options.results.empty()) return OpenStored(options);

  const FrameSource& source = *scenes.source;
  const std::optional<std::string>& image_model = options.networks.detector;
  BoxOptions boxes = options.boxes;
  if (!image_model && boxes.boxes.empty()) {
    boxes.boxes = FindBoxes(source);
    if (boxes.boxes.empty()) {
      return {.description = {"No instances: neither detections nor labels lie beside the scans. "
                              "Name 2D boxes with --boxes or FRUSTUM_VIEW_BOXES, or find them with "
                              "--detector detr or FRUSTUM_VIEW_DETECTOR=detr."}};
    }
  }
  NetworkOptions chosen = options.networks;
  chosen.is_for_drive = source.Facts().is_drive;
  if (!networks) networks.emplace(chosen, reporter);
  const std::shared_ptr<const Detector> detector =
      networks->OpenDetector(boxes, source, scenes.ids, reporter);
  const AssemblyOptions assembly =
      AssemblyOptions::For(source, boxes, options.min_score, options.nms_iou);
  const auto find = [&segmenter = networks->GetSegmenter(), detector,
                     assembly](const Frame& frame) {
    const FrameDetections detections = detector->DetectAll(frame);
    return Sort(FindObjects(frame, detections, segmenter, assembly), detections,
                assembly.min_score);
  };
  const std::string origin = image_model ? "the detector " + *image_model : boxes.boxes;
  return {find,
          {fmt::format("2D boxes: {}", boxes.AreLabels(source) ? kTrueBoxes : origin),
           fmt::format("Model: {}, on {}", chosen.model.value_or(networks->ModelPath().stem()),
                       networks->GetDevice().Name())}};
}

}  // namespace frustum::viewer
