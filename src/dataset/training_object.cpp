#include "dataset/training_object.hpp"

#include <cmath>

#include "core/classes.hpp"
#include "geometry/boxes.hpp"
#include "geometry/true_object.hpp"

namespace frustum {
namespace {

// `other` in units of du and dv of `box`.
Box2d RelativeTo(const Box2d& box, const Box2d& other) {
  const auto du = [&](double u) { return 2 * (u - box.left) / box.Width() - 1; };
  const auto dv = [&](double v) { return 2 * (v - box.top) / box.Height() - 1; };
  return {du(other.left), dv(other.top), du(other.right), dv(other.bottom)};
}

TrainingObject WithMargin(const CameraView& view, const Box2d& box2d, TrueObject truth,
                          int class_index) {
  const std::size_t inside_count = truth.selection.size();
  for (const std::uint32_t index : view.Select(Grown(box2d, kFrustumMargin))) {
    const ViewPoint& point = view.Points()[index];
    if (!box2d.Contains(point.u, point.v)) truth.selection.push_back(index);
  }
  Frustum frustum = view.Cut(box2d, truth.selection, class_index);
  const double right_angle = view.RayAngle(box2d.right, (box2d.top + box2d.bottom) / 2);
  return {.record = {.class_index = class_index,
                     .inside_count = inside_count,
                     .angle = frustum.angle,
                     .ray_step = std::tan(right_angle) - std::tan(frustum.angle),
                     .box2d = box2d,
                     .image_bounds = RelativeTo(box2d, view.Bounds()),
                     .box = Turned(truth.box_in_level, -frustum.angle)},
          .points = std::move(frustum.points),
          .foreground = MarkForeground(view, truth.selection, truth.box_in_level)};
}

}  // namespace

std::vector<TrainingObject> ExtractTrainingObjects(const CameraView& view,
                                                   const Calibration& calibration,
                                                   std::span<const ObjectLabel> labels,
                                                   std::span<const std::string> classes) {
  std::vector<TrainingObject> objects;
  for (const ObjectLabel& label : labels) {
    const std::optional<int> class_index = FindClass(classes, label.detection.class_name);
    if (!class_index) continue;
    if (std::optional<TrueObject> truth = FindTrueObject(view, label, calibration)) {
      objects.push_back(
          WithMargin(view, view.Clip(label.detection.box), std::move(*truth), *class_index));
    }
  }
  return objects;
}

}  // namespace frustum
