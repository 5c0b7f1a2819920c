#include "model_flags.hpp"

#include "program.hpp"

namespace frustum {
namespace {

void AddBoxFlags(CLI::App& app, BoxOptions& options) {
  app.add_option("--boxes", options.boxes,
                 "The 2D boxes: 'labels', YOLO boxes, KITTI or COCO results, or an rgb_detection "
                 "file")
      ->type_name("labels|PATH");
  app.add_option("--box-classes", options.format.classes,
                 "The names of YOLO's or COCO's class numbers: a classes.txt, a data YAML, a COCO "
                 "file or a list. By default such a file beside the boxes, or else COCO's")
      ->type_name("FILE|A,B");
  BoxFormat& format = options.format;
  AddChoice(
      app, "--yolo-score", format.yolo_score,
      {{"last", YoloScore::kLast}, {"second", YoloScore::kSecond}, {"none", YoloScore::kNone}},
      "Where a YOLO line has its score; by default last");
  AddChoice(app, "--yolo-shape", format.yolo_shape,
            {{"polygon", YoloShape::kPolygon}, {"pose", YoloShape::kPose}},
            "What long YOLO lines hold; by default as their numbers show");
  AddChoice(app, "--coco-boxes", format.coco_shape,
            {{"xywh", CocoBoxShape::kCornerAndSize}, {"xyxy", CocoBoxShape::kCorners}},
            "Whether a COCO bbox is a corner and a size, as it should be, or two corners");
  AddChoice(app, "--first-category", format.first_category, {{"0", 0}, {"1", 1}},
            "The COCO category_id of the first of the class names");
  app.add_flag("--stretch-boxes", format.stretches,
               "COCO boxes are for images that were stretched to the size that the file declares");
}

void AddDetectorFlags(CLI::App& app, LabellingOptions& options) {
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

}  // namespace

std::string RefuseEmpty(const std::string& value) { return value.empty() ? "is empty" : ""; }

void AddLabellingFlags(CLI::App& app, LabellingOptions& options) {
  SegmenterOptions& segmenter = options.segmenter;
  AddBoxFlags(app, options.boxes);
  AddDetectorFlags(app, options);
  app.add_option("--model", segmenter.model,
                 "A model file, a training run's folder, or a bundled model: road, which is the "
                 "default, kitti (non-commercial) or sim")
      ->check(RefuseEmpty)
      ->type_name("NAME|PATH");
  AddDeviceFlags(app, segmenter.device, segmenter.precision, segmenter.fused);
}

void AddObjectFlags(CLI::App& app, LabellingOptions& labelling) {
  SegmenterOptions& options = labelling.segmenter;
  AddChoice(
      app, "--find", options.find,
      {{"lidar", Find::kLidar}, {"cameras", Find::kCameras}, {"both", Find::kBoth}},
      "Where objects come from; by default both if there are images, the cameras with --boxes, "
      "and else the scans");
  app.add_option(
         "--proposer", options.proposer,
         "Find objects in the scans with this model file or training run, and not the bundled one")
      ->check(RefuseEmpty)
      ->type_name("PATH");
  app.add_option("--reach", options.reach,
                 "How far to look for objects in the scans; by default 80")
      ->type_name("METRES");
  app.add_option(
         "--boxes-3d", labelling.boxes_3d,
         "Instead, start from another detector's 3D boxes, in any form that labels may have")
      ->check(RefuseEmpty)
      ->type_name("PATH");
  app.add_option("--min-score", options.min_score,
                 "Boxes that score less give weak objects, which claim no points")
      ->capture_default_str();
  app.add_option("--nms", options.nms_iou,
                 "3D boxes that overlap a better one by more than this IoU score low and claim no "
                 "points; by default 0.1, or 1 for true boxes under KITTI's protocol")
      ->type_name("IOU");
  AddClassesFlag(
      app, options.classes,
      "Only these classes. The road model also takes any that it has no name for, or all");
  app.add_flag_callback(
      "--keep-classes", [&] { options.corrects_classes = false; },
      "Keep the class of a detector's box, even where the points show that a car is a van");
}

}  // namespace frustum
