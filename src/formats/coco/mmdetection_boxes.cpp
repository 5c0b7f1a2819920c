#include "formats/coco/mmdetection_boxes.hpp"

#include <fmt/format.h>

#include "formats/calibration/calibration_values.hpp"
#include "formats/coco/coco_json.hpp"
#include "formats/labels/lidar_labels.hpp"
#include "frustum/error.hpp"
#include "io/text.hpp"

namespace frustum {
namespace {

nlohmann::json ReadPredictions(const std::filesystem::path& path) {
  return ParseJson(ReadText(path, kMaxLabelBytes, SIZE_MAX), path);
}

}  // namespace

std::vector<Detection> ReadMmdetectionBoxes(const std::filesystem::path& path,
                                            const BoxClasses& classes) {
  nlohmann::json file = ReadPredictions(path);
  const auto has_list = [&](const char* key) {
    return file.contains(key) && file[key].is_array() && file[key].size() == file["bboxes"].size();
  };
  if (!has_list("bboxes") || !has_list("labels") || !has_list("scores")) {
    throw InputError(
        path, "needs mmdetection's lists bboxes, labels and scores, of one length, but has " +
                  ListMembers(file));
  }
  std::vector<Detection> detections;
  ForEachEntry(file["bboxes"], "bboxes", path, [&](const nlohmann::json& box) {
    const std::vector<double> sides = NumbersOf(box, "a box");
    if (sides.size() != 4) throw Error("it must be left, top, right and bottom");
    const int number = ParseCategoryId(file["labels"][detections.size()]);
    const auto name = classes.names.find(number);
    if (name == classes.names.end())
      throw Error(
          fmt::format("class {} has no name in {}{}", number, classes.origin, classes.Advice()));
    detections.push_back({name->second,
                          {sides[0], sides[1], sides[2], sides[3]},
                          ParseCocoNumber(file["scores"][detections.size()], "its score")});
  });
  return detections;
}

bool IsMmdetectionFile(const std::filesystem::path& path) {
  try {
    return ReadPredictions(path).contains("bboxes");
  } catch (const InputError&) {
    return false;  // Reading it in another form will name the fault.
  }
}

}  // namespace frustum
