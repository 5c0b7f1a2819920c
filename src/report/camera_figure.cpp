#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/format.h>

#include "frustum/projector.hpp"
#include "geometry/boxes.hpp"
#include "report/drawing.hpp"
#include "report/html.hpp"

namespace frustum {
namespace {

constexpr double kNearPlane = 0.1;
constexpr double kFarthestPixel = 1e6;
constexpr double kFontSize = 12;

// Takes what the camera sees to the picture's pixels.
class CameraPlot {
 public:
  CameraPlot(const Calibration& calibration, const Box2d& window, int width)
      : calibration_(calibration),
        projector_(calibration),
        origin_(window.left, window.top),
        scale_(width / window.Width()) {}

  double Scale() const { return scale_; }

  std::optional<Eigen::Vector2d> Place(const Eigen::Vector3d& in_camera) const {
    const std::optional<Eigen::Vector2d> pixel = projector_.Pixel(in_camera);
    if (!pixel || !(pixel->norm() < kFarthestPixel)) return std::nullopt;
    return (*pixel - origin_) * scale_;
  }

  Box2d Place(const Box2d& box) const {
    return {(box.left - origin_.x()) * scale_, (box.top - origin_.y()) * scale_,
            (box.right - origin_.x()) * scale_, (box.bottom - origin_.y()) * scale_};
  }

  std::string Wireframe(const KittiBox& box) const {
    const std::array<Eigen::Vector3d, 8> corners = CameraCorners(box, calibration_);
    std::string path;
    for (int i = 0; i < 4; ++i) {
      path += Edge(corners[i], corners[(i + 1) % 4]) + Edge(corners[i], corners[i + 4]) +
              Edge(corners[i + 4], corners[(i + 1) % 4 + 4]);
    }
    return path.empty() ? "" : fmt::format(R"(<path d="{}"/>)", path);
  }

 private:
  // The part in front of the camera, in pieces where a lens bends it.
  std::string Edge(Eigen::Vector3d a, Eigen::Vector3d b) const {
    if (a.z() < b.z()) std::swap(a, b);
    if (!(a.z() > kNearPlane)) return "";
    if (b.z() < kNearPlane) b = a + (b - a) * (a.z() - kNearPlane) / (a.z() - b.z());
    const double bend = 24 * (a.normalized() - b.normalized()).norm();
    const int pieces = calibration_.lens.IsIdeal() || !(bend > 1) ? 1 : static_cast<int>(bend) + 1;
    std::string path;
    bool is_drawing = false;
    for (int i = 0; i <= pieces; ++i) {
      const std::optional<Eigen::Vector2d> at = Place(a + (b - a) * i / pieces);
      if (at) path += fmt::format("{}{:.1f} {:.1f}", is_drawing ? 'L' : 'M', at->x(), at->y());
      is_drawing = at.has_value();
    }
    return path;
  }

  const Calibration& calibration_;
  Projector projector_;
  Eigen::Vector2d origin_;
  double scale_;
};

void DrawPoints(const Frame& frame, const View& view, const Drawing& drawing,
                const CameraPlot& plot, Image& image) {
  for (const bool on_objects : {false, true}) {
    if (!on_objects && !view.image.IsEmpty()) continue;
    for (std::size_t i = 0; i < frame.cloud.points.size(); ++i) {
      const Rgb* color = drawing.ColorOf(i);
      if ((color != nullptr) != on_objects) continue;
      const Eigen::Vector3d in_camera =
          view.calibration.camera_from_lidar * frame.cloud.points[i].cast<double>();
      const std::optional<Eigen::Vector2d> place = plot.Place(in_camera);
      if (!place) continue;
      const auto grey = static_cast<std::uint8_t>(50 + 130 / (1 + in_camera.norm() / 10));
      DrawDot(image, *place, drawing.dot, on_objects ? *color : Rgb{grey, grey, grey});
    }
  }
}

// Above the box, or higher up where another caption is in the way.
std::string Caption(const std::string& text, const Box2d& box, const Box2d& picture,
                    std::vector<Box2d>& taken) {
  const double width = 0.62 * kFontSize * static_cast<double>(text.size());
  const double left = std::max(std::min(box.left, picture.right - width), 2.0);
  Box2d place;
  for (int row = 0; row < 7; ++row) {
    const double bottom = std::max(box.top - 4 - row * kFontSize, kFontSize);
    place = {left, bottom - kFontSize + 1, left + width, bottom};
    const auto covers = [&](const Box2d& other) { return !Intersection(place, other).IsEmpty(); };
    if (std::ranges::none_of(taken, covers)) break;
  }
  taken.push_back(place);
  return fmt::format(R"(<text x="{:.0f}" y="{:.0f}" font-size="{}">{}</text>)", place.left,
                     place.bottom, kFontSize, Escaped(text));
}

}  // namespace

std::string Mark::Group(std::string_view shapes) const {
  const std::string style = kind == Kind::kTruth
                                ? R"(class="truth")"
                                : fmt::format(R"(class="found{}" color="{}")",
                                              kind == Kind::kWeak ? " weak" : "", HexColor(color));
  return fmt::format("<g {}><title>{}</title>{}</g>", style, Escaped(details), shapes);
}

std::string CameraFigure(const Frame& frame, const View& view, const Drawing& drawing,
                         const Box2d& window, int width) {
  const CameraPlot plot(view.calibration, window, width);
  const Box2d picture = plot.Place(window);
  Image image = Backdrop(view.image, window, width,
                         std::max(static_cast<int>(std::lround(picture.bottom)), 1));
  DrawPoints(frame, view, drawing, plot, image);

  // The topmost mark has the first choice of a place for its caption.
  std::string svg;
  std::vector<Box2d> captions;
  for (const Mark& mark : drawing.marks | std::views::reverse) {
    const std::optional<KittiBox>& solid = mark.object.box;
    std::string shapes = solid ? plot.Wireframe(*solid) : "";
    const Box2d box = Intersection(plot.Place(mark.object.detection.box), picture);
    if (!box.IsEmpty() && mark.kind != Mark::Kind::kTruth) {
      shapes += fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"/>)",
                            box.left, box.top, box.Width(), box.Height());
      if (!mark.caption.empty()) shapes += Caption(mark.caption, box, picture, captions);
    }
    svg.insert(0, mark.Group(shapes));
  }
  return FormatView(image, svg, "camera", "The camera's view of " + frame.id);
}

}  // namespace frustum
