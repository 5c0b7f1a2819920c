#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/classes.hpp"
#include "core/colors.hpp"
#include "core/frames.hpp"
#include "core/image_bounds.hpp"
#include "core/upright.hpp"
#include "frustum/projector.hpp"
#include "geometry/boxes.hpp"
#include "report/cards.hpp"
#include "report/drawing.hpp"
#include "report/html.hpp"
#include "results/output_folder.hpp"
#include "scan/up.hpp"

namespace frustum {
namespace {

constexpr int kCameraWidth = 560;  // In a grid. A single camera has twice as much.
constexpr int kSurroundSide = 640;
// So that a crowd cannot swell the page.
constexpr std::size_t kMostMarks = 150;
constexpr std::size_t kMostWeakMarks = 20;
// The picture from above shows this many metres to each side, at the least and at the most.
constexpr double kLeastReach = 15;
constexpr double kMostReach = 60;

// With its caption, and the details that show under the pointer.
Mark MarkOf(const KittiLabel& object, Mark::Kind kind, const CardOptions& options) {
  // A result file has an underscore for a space.
  const std::optional<int> known = FindClass(options.classes, object.detection.class_name);
  const std::string name =
      fmt::format("{:.40}", known ? options.classes[*known] : object.detection.class_name);
  Mark mark{.kind = kind, .object = object, .details = "Label: " + name};
  if (kind != Mark::Kind::kTruth) {
    mark.details = mark.caption = fmt::format("{} {:.2f}", name, object.detection.score);
  }
  const KittiBox box = object.box.value_or(KittiBox());
  mark.details += fmt::format(", {:.3g} × {:.3g} × {:.3g} m, {:.3g} m away", box.length, box.width,
                              box.height, box.Center().norm());
  return mark;
}

// The frame's objects and labels as one view has them, the best object on top.
Drawing DrawView(const FrameResult& result, const Frame& frame, std::size_t view,
                 const CardOptions& options) {
  const Calibration& calibration = frame.views[view].calibration;
  const std::vector<FrameObject>& objects = result.found.objects;
  Drawing drawing{.point_colors = result.found.point_instances};
  for (const FrameObject& label :
       std::span(result.labels).first(std::min(result.labels.size(), kMostMarks))) {
    drawing.marks.push_back(
        MarkOf({.detection = {label.class_name}, .box = ToCameraFrame(label.box, calibration)},
               Mark::Kind::kTruth, options));
  }
  std::vector<Mark> marks;
  std::size_t kept = 0;
  std::size_t weak = 0;
  for (std::size_t k = 0; k < objects.size(); ++k) {
    drawing.colors.push_back(ObjectColor(result.found, k));
    const bool is_weak = objects[k].status != ObjectStatus::kKept;
    if (is_weak ? ++weak > kMostWeakMarks : ++kept > kMostMarks) continue;
    Mark& mark =
        marks.emplace_back(MarkOf(ToKittiLine(objects[k], frame, view),
                                  is_weak ? Mark::Kind::kWeak : Mark::Kind::kFound, options));
    mark.color = drawing.colors.back();
    mark.details = fmt::format("Instance {}: {}", k + 1, mark.details);
    if (const std::optional<int> track = objects[k].track) {
      mark.details += fmt::format(" · {}track {}{}", is_weak ? "rejected " : "", *track,
                                  objects[k].is_filled ? ", filled in" : "");
    }
  }
  drawing.marks.insert(drawing.marks.end(), marks.rbegin(), marks.rend());
  return drawing;
}

std::string FormatCamera(const FrameResult& result, std::size_t view, const CardOptions& options) {
  const View& seen = result.frame.views[view];
  const Box2d bounds = ImageBounds(seen);
  const Projector projector(seen.calibration);
  Drawing drawing = DrawView(result, result.frame, view, options);
  std::erase_if(drawing.marks, [&](const Mark& mark) {
    const KittiBox box = mark.object.box.value_or(KittiBox());
    return Intersection(projector.Outline(CameraCorners(box, seen.calibration)), bounds).IsEmpty();
  });
  const double width = (result.frame.views.size() == 1 ? 2 : 1) * kCameraWidth *
                       std::min(1.0, bounds.Width() / bounds.Height());
  return fmt::format(
      "<figure>{}<figcaption>{}{}</figcaption></figure>",
      CameraFigure(result.frame, seen, drawing, bounds, static_cast<int>(std::ceil(width))),
      Escaped(seen.camera), seen.image.IsEmpty() ? " · no image" : "");
}

// The main camera looks up the page. If there are others, the LiDAR is in the middle.
std::string FormatSurround(const FrameResult& result, const CardOptions& options) {
  const Frame& frame = result.frame;
  Calibration overhead = MainCamera(frame);
  if (frame.views.size() == 1) {
    const Drawing drawing = DrawView(result, frame, 0, options);
    return BirdsEyeFigure(frame, overhead, drawing,
                          WindowAround(drawing, overhead, /*with_camera=*/true), kSurroundSide);
  }
  const double height = (overhead.level_from_camera * overhead.camera_from_lidar).translation().y();
  overhead.camera_from_lidar.translation().setZero();
  overhead.level_from_camera.translation() = Eigen::Vector3d(0, height, 0);

  const Upright upright(frame);
  double reach = kLeastReach;
  for (const FrameObject& object : result.found.objects) {
    if (object.status == ObjectStatus::kKept)
      reach = std::max(reach, upright.RangeOf(object.box) + 4);
  }
  return BirdsEyeFigure(frame, overhead,
                        DrawView(result, {.views = {{.calibration = overhead}}}, 0, options),
                        {{0, 0}, 2 * std::min(reach, kMostReach)}, kSurroundSide);
}

}  // namespace

std::string FrameCard(const FrameResult& result, const CardOptions& options) {
  const Frame& frame = result.frame;
  const std::size_t kept =
      std::ranges::count(result.found.objects, ObjectStatus::kKept, &FrameObject::status);
  std::string facts = Counted(kept, "instance");
  if (kept < result.found.objects.size())
    facts += fmt::format(" and {} weak", result.found.objects.size() - kept);
  if (kept > kMostMarks) facts += fmt::format(" (the first {} are drawn)", kMostMarks);
  if (result.has_labels) facts += " · " + Counted(result.labels.size(), "label");
  facts += " · " + Counted(frame.cloud.points.size(), "point");

  const ViewGrid grid(frame.views);
  std::string cameras;
  for (const std::size_t view : grid.order) cameras += FormatCamera(result, view, options);
  if (!cameras.empty())
    cameras =
        fmt::format(R"(<div class="cameras" style="--columns:{}">{}</div>)", grid.columns, cameras);
  return fmt::format(
      R"(<article class="card scene" id="scene-{}"><h3>{}<small>{}</small></h3><div class="views">)"
      "{}{}</div></article>\n",
      result.index, Escaped(frame.id), facts, cameras, FormatSurround(result, options));
}

}  // namespace frustum
