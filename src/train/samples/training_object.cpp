#include "train/samples/training_object.hpp"

#include <algorithm>
#include <cmath>

#include "core/classes.hpp"
#include "core/random.hpp"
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

// The first `inside_count` of the truth's selection are in the 2D box.
TrainingObject MakeObject(const CameraView& view, const Box2d& box2d, const TrueObject& truth,
                          std::size_t inside_count, int class_index) {
  Frustum frustum = view.Cut(box2d, truth.selection, class_index);
  const double right_angle = view.RayAngle(box2d.right, (box2d.top + box2d.bottom) / 2);
  return {.record = {.class_index = class_index,
                     .inside_count = inside_count,
                     .angle = frustum.angle,
                     .ray_step = std::tan(right_angle) - std::tan(frustum.angle),
                     .box2d = box2d,
                     .image_bounds = RelativeTo(box2d, view.Bounds()),
                     .box = Turned(truth.box_in_level, -frustum.angle),
                     .window = view.Window(box2d)},
          .points = std::move(frustum.points),
          .foreground = MarkForeground(view, truth.selection, truth.box_in_level)};
}

}  // namespace

Frustum CutFrustum(const TrainingObject& object, double margin) {
  const ObjectRecord& record = object.record;
  const Box2d reach = Grown({-1, -1, 1, 1}, margin);
  Frustum frustum{record.class_index, record.angle, {}, record.window.Sides()};
  for (std::size_t i = 0; i < object.points.size(); ++i) {
    const FrustumPoint& point = object.points[i];
    if (i < record.inside_count || (margin > 0 && reach.Contains(point[kDu], point[kDv]))) {
      frustum.points.push_back(point);
    }
  }
  return frustum;
}

BoxWindow EstimateWindow(const TrainingObject& object) {
  const ObjectRecord& record = object.record;
  const Eigen::Matrix3d level_from_frustum = TurnAboutY(record.angle);
  // A point on the object pins the offsets down at the depth where they matter.
  const FrustumPoint& pin =
      object.points[std::ranges::max_element(object.foreground) - object.foreground.begin()];
  const Eigen::Vector2d ray =
      (level_from_frustum * Eigen::Vector3f::Map(pin.data()).cast<double>()).hnormalized();
  const double u_step = record.ray_step;
  const double v_step = u_step * record.box2d.Height() / record.box2d.Width();
  const Eigen::Matrix3d offsets_from_level{{1 / u_step, 0, pin[kDu] - ray.x() / u_step},
                                           {0, 1 / v_step, pin[kDv] - ray.y() / v_step},
                                           {0, 0, 1}};
  BoxWindow window{.is_cut = FindCutSides({-1, -1, 1, 1}, record.image_bounds)};
  window.offsets_from_frustum.leftCols<3>() = offsets_from_level * level_from_frustum;
  return window;
}

std::vector<TrainingObject> ExtractTrainingObjects(const CameraView& view,
                                                   const Calibration& calibration,
                                                   std::span<const KittiLabel> labels,
                                                   std::span<const std::string> classes) {
  std::vector<TrainingObject> objects;
  for (const KittiLabel& label : labels) {
    const std::optional<int> class_index = FindClass(classes, label.detection.class_name);
    if (!class_index) continue;
    if (std::optional<TrueObject> truth = FindTrueObject(view, label, calibration)) {
      const Box2d box2d = view.Clip(label.detection.box);
      const std::size_t inside_count = truth->selection.size();
      view.SelectMargin(box2d, kFrustumMargin, truth->selection);
      objects.push_back(MakeObject(view, box2d, *truth, inside_count, *class_index));
    }
  }
  return objects;
}

std::optional<TrainingObject> ExtractExample(const CameraView& view, const Calibration& calibration,
                                             const Example& example, int class_index,
                                             std::size_t most_points) {
  const auto in_level = [&](const LidarBox& box) {
    return Moved(ToCameraFrame(box, calibration), calibration.level_from_camera);
  };
  const Box2d box2d = view.Clip(example.detection.box);
  TrueObject truth{.box_in_level = in_level(example.box),
                   .selection = view.Select(Grown(box2d, kFrustumMargin))};
  std::vector<std::uint32_t>& selection = truth.selection;
  Random random({selection.size()});
  const double share = static_cast<double>(most_points) / static_cast<double>(selection.size());
  if (share < 1)
    std::erase_if(selection, [&](std::uint32_t /*place*/) { return !random.Chance(share); });
  const auto outside = std::ranges::stable_partition(selection, [&](std::uint32_t place) {
    return box2d.Contains(view.Points()[place].u, view.Points()[place].v);
  });
  const std::size_t inside_count = selection.size() - outside.size();
  if (inside_count == 0) return std::nullopt;

  TrainingObject object = MakeObject(view, box2d, truth, inside_count, class_index);
  if (example.body) {
    const std::vector<std::uint8_t> on_body =
        MarkForeground(view, selection, in_level(*example.body));
    std::ranges::transform(object.foreground, on_body, object.foreground.begin(), std::bit_or());
  }
  if (!example.body ||
      std::ranges::count(std::span(object.foreground).first(inside_count), 1) == 0) {
    std::ranges::fill(object.foreground, 0);
  }
  return object;
}

}  // namespace frustum
