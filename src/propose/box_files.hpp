#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "formats/coco/coco_boxes.hpp"
#include "formats/yolo/yolo_boxes.hpp"
#include "frustum/boxes.hpp"

namespace frustum {

/// How to read the formats that do not say so themselves.
struct BoxFormat {
  std::string classes;  ///< See ReadBoxClasses(). Empty to look beside the boxes, then take COCO's.
  std::optional<YoloScore> yolo_score;
  std::optional<YoloShape> yolo_shape;
  std::optional<CocoBoxShape> coco_shape;
  std::optional<int> first_category;  ///< See CocoReading.
  bool stretches =
      false;  ///< Whether images of other proportions were stretched, not padded or cut.

  bool operator==(const BoxFormat&) const = default;
};

/// A detector's boxes on disk, by the name of their scene or image.
struct BoxFiles {
  std::function<bool(const std::string&)> has;
  std::function<std::vector<KittiLabel>(const std::string&)> read;  ///< With no 3D boxes.
  std::string first_name;  ///< Of any scene. Empty if it holds none.
  /// Where the class names are from, if the boxes have only numbers. Their tools know images, not
  /// scans.
  std::string class_origin;
  bool in_shares = false;     ///< Of the image's size, not in pixels.
  bool is_one_scene = false;  ///< A file that does not say which scene it is for, but by its name.
  std::string note;           ///< How they are read, where that was a choice.
  /// The size of the image that a name's boxes are for, where the files state it.
  std::function<std::optional<Box2d>(const std::string&)> declared_size;
};

/// `given`, or the boxes within it if it is what YOLO, mmdetection, `frustum infer` or `frustum
/// masks` wrote.
std::filesystem::path FindBoxFiles(const std::filesystem::path& given);

/// Opens a folder or one scene's file of KITTI results, YOLO boxes or mmdetection's predictions,
/// COCO results, or an `rgb_detection` file. They are told apart by content.
BoxFiles OpenBoxFiles(const std::filesystem::path& given, const BoxFormat& format);

/// Lets the boxes that Roboflow or Label Studio exported also be found by their image's original
/// name. These tools add a hash to it. `names` are all that `files` has, and `origin` is their
/// place.
BoxFiles WithOriginalNames(BoxFiles files, const std::vector<std::string>& names,
                           const std::filesystem::path& origin);

}  // namespace frustum
