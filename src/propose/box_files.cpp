#include "propose/box_files.hpp"

#include <algorithm>
#include <memory>
#include <ranges>

#include <fmt/format.h>

#include "core/spread.hpp"
#include "formats/coco/coco_boxes.hpp"
#include "formats/coco/mmdetection_boxes.hpp"
#include "frustum/error.hpp"
#include "io/files.hpp"
#include "sources/label_source.hpp"
#include "sources/text_format.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

BoxClasses YoloClasses(const fs::path& folder, const BoxFormat& format) {
  if (!format.classes.empty()) return ReadBoxClasses(format.classes);
  return FindBoxClasses(folder).value_or(CocoBoxClasses(/*by_id=*/false));
}

std::string FirstName(std::vector<std::string> names) {
  std::erase(names, "classes");
  std::erase(names, "labels");
  return names.empty() ? "" : names[0];
}

std::string NoteOf(const YoloLayout& layout, const BoxFormat& format) {
  return layout.keypoint_width > 0 && !format.yolo_shape
             ? "The YOLO lines are read as boxes with keypoints; --yolo-shape polygon reads them "
               "as outlines"
             : "";
}

enum class BoxForm : std::uint8_t { kNamed, kYolo, kCoco, kNumbered };

void RefuseOtherFormsFlags(const fs::path& path, BoxForm form, const BoxFormat& format) {
  const auto require = [&](bool is_given, bool applies, const char* flag) {
    if (!is_given || applies) return;
    throw OptionError(
        fmt::format("{} does not apply to the form of the boxes in {}", flag, path.string()));
  };
  require(!format.classes.empty(), form != BoxForm::kNamed, "--box-classes");
  require(format.yolo_score.has_value(), form == BoxForm::kYolo, "--yolo-score");
  require(format.yolo_shape.has_value(), form == BoxForm::kYolo, "--yolo-shape");
  require(format.coco_shape.has_value(), form == BoxForm::kCoco, "--coco-boxes");
  require(format.first_category.has_value(), form == BoxForm::kCoco, "--first-category");
  require(format.stretches, form == BoxForm::kCoco, "--stretch-boxes");
}

// `path_of` gives the file for the name of an image.
BoxFiles OpenMmdetection(const fs::path& folder, const BoxFormat& format,
                         std::function<fs::path(const std::string&)> path_of) {
  RefuseOtherFormsFlags(folder, BoxForm::kNumbered, format);
  const BoxClasses classes = YoloClasses(folder, format);
  const auto read = [classes, path_of = std::move(path_of)](const std::string& name) {
    std::vector<KittiLabel> labels;
    for (const Detection& one : ReadMmdetectionBoxes(path_of(name), classes))
      labels.push_back({one});
    return labels;
  };
  return {.read = read, .class_origin = classes.origin};
}

BoxFiles OpenJsonFolder(const fs::path& folder, const BoxFormat& format) {
  const auto files = std::make_shared<SceneFiles>(folder, Extensions{".json"});
  const std::vector<std::string> names = files->Ids();
  const auto is_readable = [&](const std::string& name) {
    return IsMmdetectionFile(files->PathOf(name));
  };
  if (std::ranges::none_of(SpreadEvenly(names, 3), is_readable))
    throw InputError(folder, "holds no .txt files of boxes, and no .json files of mmdetection");
  BoxFiles boxes = OpenMmdetection(
      folder, format, [files](const std::string& name) { return files->PathOf(name); });
  boxes.has = [files](const std::string& name) { return files->Has(name); };
  boxes.first_name = names[0];
  return boxes;
}

BoxFiles OpenJsonOfOneImage(const fs::path& path, const BoxFormat& format) {
  BoxFiles boxes = OpenMmdetection(fs::absolute(path).parent_path(), format,
                                   [path](const std::string& /*name*/) { return path; });
  boxes.has = [stem = path.stem()](const std::string& name) { return name == stem; };
  boxes.first_name = path.stem();
  boxes.is_one_scene = true;
  return boxes;
}

BoxFiles OpenKitti(const fs::path& path, std::string first_name) {
  const std::shared_ptr<LabelSource> source = OpenResults(path, LabelFields::kDetection);
  return {[source](const std::string& id) { return source->Has(id); },
          [source](const std::string& id) { return source->Read(id); },
          fs::is_directory(path) ? std::move(first_name) : FirstName(source->Ids())};
}

BoxFiles OpenFolder(const fs::path& folder, const BoxFormat& format) {
  const auto files = std::make_shared<SceneFiles>(folder, Extensions{".txt"});
  const std::string first_name = FirstName(files->Ids());
  if (first_name.empty() && !SceneFiles(folder, {".json"}).Ids().empty())
    return OpenJsonFolder(folder, format);
  if (files->Ids().empty() && !ListFolder(folder).empty())
    throw InputError(folder, "holds no .txt files of boxes");
  const TextFormat kind = ProbeFolder(*files);
  if (kind == TextFormat::kLidar) throw InputError(folder, "holds 3D boxes, not 2D ones");
  // Files that are all empty are of any form.
  if (std::ranges::any_of(files->Ids(), [&](const std::string& id) {
        return ProbeFile(files->PathOf(id)).has_value();
      }))
    RefuseOtherFormsFlags(folder, kind == TextFormat::kKitti ? BoxForm::kNamed : BoxForm::kYolo,
                          format);
  if (kind == TextFormat::kKitti) return OpenKitti(folder, first_name);
  const BoxClasses classes = YoloClasses(folder, format);
  std::vector<fs::path> samples;
  for (const std::string& id : SpreadEvenly(files->Ids(), 50)) samples.push_back(files->PathOf(id));
  const YoloLayout layout = FindYoloLayout(samples, format.yolo_score, format.yolo_shape);
  BoxFiles boxes{
      .has = [files](const std::string& id) { return files->Has(id); },
      .read =
          [=](const std::string& id) { return ReadYoloBoxes(files->PathOf(id), classes, layout); },
      .first_name = first_name,
      .class_origin = classes.origin,
      .in_shares = true,
      .note = NoteOf(layout, format)};
  return WithOriginalNames(std::move(boxes), files->Ids(), folder);
}

BoxFiles OpenCoco(const fs::path& path, const BoxFormat& format) {
  RefuseOtherFormsFlags(path, BoxForm::kCoco, format);
  CocoReading reading{.shape = format.coco_shape, .first_category = format.first_category};
  if (!format.classes.empty()) reading.classes = ReadBoxClasses(format.classes);
  const auto coco = std::make_shared<const CocoBoxes>(ReadCocoBoxes(path, reading));
  BoxFiles boxes{
      .has = [coco](const std::string& id) { return coco->images.contains(CocoSceneKey(id)); },
      .read =
          [coco](const std::string& id) {
            std::vector<KittiLabel> labels;
            for (const Detection& one : coco->images.at(CocoSceneKey(id))) labels.push_back({one});
            return labels;
          },
      .first_name = coco->images.empty() ? "" : coco->images.begin()->first,
      .class_origin = coco->class_origin,
      .in_shares = coco->in_shares,
      .note = coco->in_shares ? "The COCO boxes are read as shares of the images' size" : ""};
  if (!coco->declared_sizes.empty()) {
    boxes.declared_size = [coco](const std::string& id) {
      const auto found = coco->declared_sizes.find(CocoSceneKey(id));
      return found == coco->declared_sizes.end() ? std::nullopt : std::optional(found->second);
    };
  }
  const auto names = std::views::keys(coco->images);
  return WithOriginalNames(std::move(boxes), {names.begin(), names.end()}, path);
}

BoxFiles OpenOneScene(const fs::path& path, TextFormat kind, const BoxFormat& format) {
  BoxFiles files{.has = [stem = path.stem()](const std::string& id) { return id == stem; },
                 .first_name = path.stem(),
                 .in_shares = kind == TextFormat::kYolo,
                 .is_one_scene = true};
  RefuseOtherFormsFlags(path, files.in_shares ? BoxForm::kYolo : BoxForm::kNamed, format);
  std::vector<KittiLabel> detections;
  if (files.in_shares) {
    const BoxClasses classes = YoloClasses(fs::absolute(path).parent_path(), format);
    const YoloLayout layout = FindYoloLayout({&path, 1}, format.yolo_score, format.yolo_shape);
    detections = ReadYoloBoxes(path, classes, layout);
    files.note = NoteOf(layout, format);
    files.class_origin = classes.origin;
  } else {
    detections = ReadKittiLabels(path, LabelFields::kDetection);
  }
  files.read = [detections](const std::string& /*id*/) { return detections; };
  return files;
}

}  // namespace

fs::path FindBoxFiles(const fs::path& given) {
  if (!fs::is_directory(given) || !FirstName(SceneFiles(given, {".txt"}, false).Ids()).empty()) {
    return given;
  }
  for (const char* name : {"labels", "boxes", "preds", "results.json", "predictions.json"}) {
    if (fs::exists(given / name)) return given / name;
  }
  return given;
}

BoxFiles OpenBoxFiles(const fs::path& given, const BoxFormat& format) {
  const fs::path path = FindBoxFiles(given);
  if (fs::is_directory(path)) return OpenFolder(path, format);
  if (HasExtension(path, {".json"}))
    return IsMmdetectionFile(path) ? OpenJsonOfOneImage(path, format) : OpenCoco(path, format);
  const std::optional<TextFormat> kind = ProbeFile(path);
  return kind ? OpenOneScene(path, *kind, format) : OpenKitti(path, "");
}

}  // namespace frustum
