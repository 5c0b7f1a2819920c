#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/classes.hpp"
#include "core/image_bounds.hpp"
#include "report/cards.hpp"
#include "report/drawing.hpp"
#include "report/html.hpp"

namespace frustum {
namespace {

constexpr double kMostWidth = 1024;
constexpr double kMostHeight = 576;
constexpr int kBirdsEyeSide = 440;
// Of each kind in a scene, so that a crowd cannot swell the page.
constexpr std::size_t kMostMarks = 100;
constexpr std::size_t kMostWeakMarks = 20;

// The best first.
std::vector<Mark> MarkResults(const SceneResult& result, const CardOptions& options) {
  const std::vector<KittiLabel>& lines = result.boxes.results;
  std::vector<std::size_t> points(lines.size() + 1);
  for (const std::uint16_t line : result.point_instances) {
    if (line != 0 && line < points.size()) ++points[line];
  }
  std::vector<Mark> marks;
  for (std::size_t k = 0; k < lines.size(); ++k) {
    const bool is_weak = points[k + 1] == 0 && lines[k].detection.score < options.min_score;
    Mark mark = MarkOf(lines[k], is_weak ? Mark::Kind::kWeak : Mark::Kind::kFound, options);
    mark.color = InstanceColor(k);
    mark.details = fmt::format("Instance {}: {}", k + 1, mark.details);
    if (options.has_points) mark.details += ", " + Counted(points[k + 1], "point");
    marks.push_back(std::move(mark));
  }
  std::ranges::stable_sort(marks, {}, [](const Mark& mark) {
    return std::pair(mark.kind, -mark.object.detection.score);
  });
  return marks;
}

}  // namespace

Mark MarkOf(const KittiLabel& object, Mark::Kind kind, const CardOptions& options) {
  // A result file has an underscore for a space.
  const std::optional<int> known = FindClass(options.classes, object.detection.class_name);
  const std::string name =
      fmt::format("{:.40}", known ? options.classes[*known] : object.detection.class_name);
  Mark mark{.kind = kind, .object = object, .details = "Label: " + name};
  if (kind != Mark::Kind::kTruth) {
    mark.details = mark.caption = fmt::format("{} {:.2f}", name, object.detection.score);
  }
  if (const std::optional<KittiBox>& box = object.box) {
    mark.details += fmt::format(", {:.3g} × {:.3g} × {:.3g} m, {:.3g} m away", box->length,
                                box->width, box->height, box->Center().norm());
  }
  return mark;
}

std::string SceneCard(const SceneResult& result, const CardOptions& options) {
  const Frame& scene = result.scene;
  Drawing drawing{.point_colors = result.point_instances};
  for (std::size_t k = 0; k < result.boxes.results.size(); ++k) {
    drawing.colors.push_back(InstanceColor(k));
  }
  std::size_t labels = 0;
  for (const KittiLabel& truth : result.boxes.truths) {
    if (SameClass(truth.detection.class_name, kDontCare) || ++labels > kMostMarks) continue;
    drawing.marks.push_back(MarkOf(truth, Mark::Kind::kTruth, options));
  }
  const std::vector<Mark> marks = MarkResults(result, options);
  const std::size_t found = std::ranges::count(marks, Mark::Kind::kFound, &Mark::kind);
  const std::size_t drawn = std::min({marks.size(), found + kMostWeakMarks, kMostMarks});
  drawing.marks.insert(drawing.marks.end(), marks.rend() - drawn, marks.rend());

  std::string facts = Counted(found, "instance");
  if (found < marks.size()) facts += fmt::format(" and {} weak", marks.size() - found);
  if (drawn < marks.size()) facts += fmt::format(" (the best {} are drawn)", drawn);
  if (result.has_labels) facts += " · " + Counted(labels, "label");
  if (labels > kMostMarks) facts += fmt::format(" (the first {} are drawn)", kMostMarks);
  facts += " · " + Counted(scene.cloud.points.size(), "point");
  if (scene.views[0].image.IsEmpty()) facts += " · no image";

  const Box2d bounds = ImageBounds(scene.views[0]);
  const double width = std::min(kMostWidth, kMostHeight * bounds.Width() / bounds.Height());
  const GroundWindow ground =
      WindowAround(drawing, scene.views[0].calibration, /*with_camera=*/true);
  return fmt::format(
      "<article class=\"card scene\" id=\"scene-{}\"><h3>{}<small>{}</small></h3>{}</article>\n",
      result.index, Escaped(scene.id), facts,
      Div("views",
          CameraFigure(scene, scene.views[0], drawing, bounds, static_cast<int>(std::ceil(width))) +
              BirdsEyeFigure(scene, scene.views[0].calibration, drawing, ground, kBirdsEyeSide)));
}

}  // namespace frustum
