#include "model_flags.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "core/classes.hpp"
#include "core/road_classes.hpp"

namespace frustum {

std::string RefuseEmpty(const std::string& value) { return value.empty() ? "is empty" : ""; }

void AddModelFlag(CLI::App& app, std::optional<std::string>& model) {
  app.add_option(
         "--model", model,
         "A model file, a training run's folder, or a bundled model: road, kitti (non-commercial) "
         "or sim. The default is kitti for one camera with your own 2D boxes, and otherwise road")
      ->check(RefuseEmpty)
      ->type_name("NAME|PATH");
}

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

void AddDetectorFlags(CLI::App& app, NetworkOptions& options) {
  app.add_option("--detector", options.detector,
                 "Instead, find the 2D boxes with this model: detr, which is downloaded once; a "
                 "DETR's folder; an .onnx file; or a Mask R-CNN or its run's folder")
      ->excludes("--boxes")
      ->type_name("NAME|PATH");
  app.add_option(
         "--detector-size", options.detector_options.size,
         "The most pixels that an image's longer side has in the detector; 1333 for detr. "
         "Half of it is four times as fast, but misses small objects and places boxes less well")
      ->excludes("--boxes")
      ->type_name("PIXELS");
  app.add_option("--detector-classes", options.detector_options.class_names,
                 "Names for the detector's classes, in its order")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("A,B");
  app.add_option("--detector-set", options.detector_options.assignments,
                 "Override one of its settings, as in detect.min_score=0.7")
      ->type_name("KEY=VALUE");
}

}  // namespace frustum
