#include "propose/box_files.hpp"

#include <memory>
#include <ranges>

#include "core/spread.hpp"
#include "formats/coco/coco_boxes.hpp"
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

BoxFiles OpenKitti(const fs::path& path, std::string first_name) {
  const std::shared_ptr<LabelSource> source = OpenResults(path, LabelFields::kDetection);
  return {[source](const std::string& id) { return source->Has(id); },
          [source](const std::string& id) { return source->Read(id); },
          fs::is_directory(path) ? std::move(first_name) : FirstName(source->Ids())};
}

BoxFiles OpenFolder(const fs::path& folder, const BoxFormat& format) {
  const auto files = std::make_shared<SceneFiles>(folder, Extensions{".txt"});
  const std::string first_name = FirstName(files->Ids());
  if (files->Ids().empty() && !ListFolder(folder).empty()) {
    throw InputError(folder, "holds no .txt files of boxes");
  }
  const TextFormat kind = ProbeFolder(*files);
  if (kind == TextFormat::kLidar) throw InputError(folder, "holds 3D boxes, not 2D ones");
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
  for (const char* name : {"labels", "boxes", "results.json", "predictions.json"}) {
    if (fs::exists(given / name)) return given / name;
  }
  return given;
}

BoxFiles OpenBoxFiles(const fs::path& given, const BoxFormat& format) {
  const fs::path path = FindBoxFiles(given);
  if (fs::is_directory(path)) return OpenFolder(path, format);
  if (HasExtension(path, {".json"})) return OpenCoco(path, format);
  const std::optional<TextFormat> kind = ProbeFile(path);
  return kind ? OpenOneScene(path, *kind, format) : OpenKitti(path, "");
}

}  // namespace frustum
