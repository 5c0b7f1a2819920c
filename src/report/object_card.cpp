#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/image_bounds.hpp"
#include "geometry/boxes.hpp"
#include "geometry/true_object.hpp"
#include "report/cards.hpp"
#include "report/drawing.hpp"
#include "report/html.hpp"

namespace frustum {
namespace {

constexpr int kWidth = 400;
constexpr int kHeight = 300;
constexpr std::size_t kFewPoints = 200;  // Those are drawn larger.

// In the order of Fault.
constexpr std::array<Rgb, 3> kFaultColors{{{90, 235, 120}, {70, 170, 255}, {255, 90, 80}}};
constexpr Rgb kFoundColor{255, 200, 60};

enum Fault : std::uint8_t { kBackground, kFound, kMissed, kStray };

std::vector<std::uint16_t> FindFaults(const FrameResult& result, const ObjectEvaluation& object) {
  std::vector<std::uint16_t> faults(result.found.point_instances.size(), kBackground);
  const CameraView view(result.frame.cloud, result.frame.views[0], kDefaultNearClip);
  const std::optional<TrueObject> truth = FindTrueObject(
      view, result.boxes.truths.at(object.label - 1), result.frame.views[0].calibration);
  if (!truth) return faults;
  for (std::size_t i = 0; i < truth->selection.size(); ++i) {
    const std::uint32_t point = view.Points()[truth->selection[i]].scan_index;
    const bool is_claimed =
        object.result != 0 && result.found.point_instances[point] == object.result;
    if (truth->foreground[i] != 0) {
      faults[point] = is_claimed ? kFound : kMissed;
    } else if (is_claimed) {
      faults[point] = kStray;
    }
  }
  return faults;
}

// Of the picture's shape, and within the image where that is large enough.
Box2d CropAround(const Box2d& object, const Box2d& image) {
  const Box2d seen = Intersection(object, image).IsEmpty() ? image : Intersection(object, image);
  const double height =
      std::max({1.5 * seen.Height(), 1.5 * seen.Width() * kHeight / kWidth, 60.0});
  const double width = height * kWidth / kHeight;
  const auto start = [](double center, double size, double end) {
    return size > end ? (end - size) / 2 : std::clamp(center - size / 2, 0.0, end - size);
  };
  const double left = start((seen.left + seen.right) / 2, width, image.right);
  const double top = start((seen.top + seen.bottom) / 2, height, image.bottom);
  return {left, top, left + width, top + height};
}

std::string Verdict(const ObjectEvaluation& object, bool has_points) {
  if (object.result == 0) return "no result";
  const std::string box = fmt::format("3D IoU {:.0f}%", object.scores.BoxIou());
  return has_points ? fmt::format("mask IoU {:.0f}% · {}", object.scores.MaskIou(), box) : box;
}

}  // namespace

std::string ObjectCard(const FrameResult& result, const ObjectEvaluation& object,
                       const CardOptions& options) {
  const Frame& scene = result.frame;
  const KittiLabel& label = result.boxes.truths.at(object.label - 1);
  Drawing drawing{.marks = {{.kind = Mark::Kind::kTruth, .object = label, .details = "Label"}},
                  .point_colors = FindFaults(result, object),
                  .colors = {kFaultColors.begin(), kFaultColors.end()},
                  .dot = object.points < kFewPoints ? 6 : 3};
  if (object.result != 0) {
    drawing.marks.push_back({.object = result.boxes.results.at(object.result - 1),
                             .color = kFoundColor,
                             .details = fmt::format("Instance {}", object.result)});
  }
  const Box2d crop = CropAround(label.detection.box, ImageBounds(scene.views[0]));
  const GroundWindow ground =
      WindowAround(drawing, scene.views[0].calibration, /*with_camera=*/false);
  return fmt::format(
      "<article class=\"card object\"><h3>{}<small>{}</small></h3>{}"
      "<p><a href=\"#scene-{}\">{}</a> · label {} · {:.0f} m · {} · {}</p></article>\n",
      Escaped(options.classes[object.class_index]), Verdict(object, options.has_points),
      Div("views", CameraFigure(scene, scene.views[0], drawing, crop, kWidth) +
                       BirdsEyeFigure(scene, scene.views[0].calibration, drawing, ground, kHeight)),
      result.index, Escaped(scene.id), object.label, object.Range(),
      Counted(object.points, "point"), OcclusionName(object.occlusion));
}

std::string ObjectKey(bool has_points) {
  const auto entry = [](const Rgb& color, std::string_view text) {
    return fmt::format(R"(<span><i style="color:{}"></i>{}</span>)", HexColor(color), text);
  };
  const std::string points = has_points ? entry(kFaultColors[0], "point found") +
                                              entry(kFaultColors[1], "point missed") +
                                              entry(kFaultColors[2], "point wrongly claimed")
                                        : entry(kFaultColors[1], "the object's points");
  return Div("key", points + entry(kFoundColor, "the result's boxes") +
                        "<span>white and dashed: the label</span>");
}

std::string_view OcclusionName(int occlusion) {
  constexpr std::array kNames{"fully visible", "partly occluded", "largely occluded"};
  return occlusion >= 0 && occlusion < 3 ? kNames[occlusion] : "occlusion unknown";
}

}  // namespace frustum
