#include "run/run_remarks.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/ranges.h>

#include "check/camera_findings.hpp"
#include "check/verdicts.hpp"
#include "core/classes.hpp"
#include "core/road_classes.hpp"
#include "io/text.hpp"
#include "sources/class_map.hpp"

namespace frustum {
namespace {

// Says how to have them too.
std::string DescribeOtherClasses(const std::map<std::string, std::size_t>& counts,
                                 std::span<const std::string> known) {
  std::vector<std::string> of_road = RoadClasses();
  of_road.pop_back();  // The last stands for any other class.
  std::string text = fmt::format("Boxes of other classes, left out: {}", counts);
  if (std::ranges::all_of(
          of_road, [&](const std::string& name) { return FindClass(known, name).has_value(); })) {
    return text + ". --classes all takes them too";
  }
  std::vector<std::string> names;
  for (const auto& [name, count] : counts) {
    if (FindClass(of_road, name)) names.push_back(name);
  }
  return names.empty() ? text
                       : fmt::format("{}. --model road knows {}", text, fmt::join(names, ", "));
}

// `road` takes any name for a class, so a misspelt one shows only in the counts.
void WarnOfAbsentClasses(const RunSummary& summary, std::span<const std::string> chosen,
                         Reporter& reporter) {
  for (const std::string& name : chosen) {
    const std::optional<int> index = FindClass(summary.classes, name);
    if (index && summary.instances.at(*index) > 0) continue;
    reporter.Warn(fmt::format("--classes names {}, but no object is of that class: is it spelt so?",
                              Quoted(name)));
  }
}

// The models name objects themselves, which a user who renames a class may not expect.
void WarnOfUnmappedObjects(const RunSummary& summary, Reporter& reporter) {
  const ClassMap class_map(summary.reading.class_map);
  for (const std::string& name : class_map.Renamed()) {
    const std::optional<int> index = FindClass(summary.classes, name);
    if (!index || summary.kept.at(*index) == 0) continue;
    reporter.Warn(
        fmt::format("the results have objects of the class {}, since --class-map renames only "
                    "labels and 2D boxes here: give it to frustum export to rename those objects",
                    Quoted(name)));
  }
}

void NoteMissingImages(const RunSummary& summary, bool uses_color, Reporter& reporter) {
  if (!summary.reading.opens_images) {
    if (uses_color) reporter.Note("No image was opened, so the points have no colour");
  } else if (summary.cameras.size() > 1) {
    for (const auto& [camera, count] : summary.missing_images) {
      reporter.Note(fmt::format("{} of {} scenes have no image of the camera {}", count,
                                summary.scenes, camera));
    }
  } else if (summary.scenes_without_image > 0) {
    reporter.Note(fmt::format("{} of {} scenes have no image{}", summary.scenes_without_image,
                              summary.scenes,
                              uses_color ? ", so their points have no colour" : ""));
  }
}

}  // namespace

void RemarkOnLooks(std::span<const witness::Look> looks, std::span<const std::string> cameras,
                   Reporter& reporter) {
  JoinCameras(cameras, [&](std::size_t camera) {
    std::optional<int> brightest;
    for (const witness::Look& look : looks) {
      if (look.view == camera) brightest = std::max(brightest, look.brightest);
    }
    Findings findings;
    JudgeBrightness(brightest, findings);
    return findings;
  }).Tell(reporter);
  if (std::ranges::all_of(looks, &std::vector<Detection>::empty, &witness::Look::detections)) {
    reporter.Warn(
        fmt::format("the detector found no object in {} images: does frustum check show "
                    "them as you know them?",
                    looks.size()));
  }
}

void RemarkOnRun(const RunSummary& summary, const LabellingOptions& options,
                 const Labeller& labeller, Protocol protocol, Reporter& reporter) {
  const std::vector<std::string>& chosen = labeller.GetProposer().Options().chosen;
  for (const std::string& fault : summary.skipped_images)
    reporter.Warn("skipped the image " + fault);
  const bool uses_cameras = options.segmenter.find != Find::kLidar;
  if (uses_cameras) NoteMissingImages(summary, labeller.GetSegmenter().UsesColor(), reporter);
  if (const std::vector<std::string>& blank = summary.scenes_without_returns; !blank.empty()) {
    reporter.Warn(fmt::format(
        "{} of {} scans are empty or hold only zeros, such as {}: are their files damaged?",
        blank.size(), summary.scenes, blank[0]));
  }
  if (!summary.other_classes.empty() && chosen.empty()) {
    reporter.Note(DescribeOtherClasses(summary.other_classes, summary.classes));
  }
  WarnOfUnmappedObjects(summary, reporter);
  reporter.Note(fmt::format("The model ran on {}, with {}", summary.device, summary.path));
  const std::size_t instances = std::reduce(summary.instances.begin(), summary.instances.end());
  if (options.segmenter.find != Find::kCameras) {
    if (summary.Kept() == 0 && summary.scenes > summary.scenes_without_returns.size())
      reporter.Warn("no object was found in the scans: see frustum check");
  } else if (summary.skipped_boxes.size() > instances) {
    reporter.Warn(
        "most 2D boxes hold no points: do the boxes, the calibration and the scans belong "
        "together? See frustum check");
  } else if (instances == 0 && !summary.other_classes.empty() && chosen.empty()) {
    reporter.Warn(fmt::format("no 2D box is of one of the model's classes: {}. See --class-map",
                              fmt::join(summary.classes, ", ")));
  } else if (instances == 0 && options.UsesDetector()) {
    reporter.Warn(
        "the detector found no object: does frustum check show the images as you know them?");
  } else if (instances > 0 && summary.Kept() == 0 && protocol == Protocol::kWhole) {
    reporter.Warn(
        "every 2D box scores too low, or the model doubts its 3D box: --min-score 0 keeps them "
        "all");
  } else if (instances > 0 && summary.object_points == 0) {
    reporter.Warn(fmt::format("no instance has a point: does any box reach --min-score {}?",
                              summary.min_score));
  }
  if (instances > summary.Kept()) {
    reporter.Note(fmt::format("{} more boxes are written as duplicates or weak, with no points",
                              instances - summary.Kept()));
  }
  WarnOfAbsentClasses(summary, chosen, reporter);
}

}  // namespace frustum
