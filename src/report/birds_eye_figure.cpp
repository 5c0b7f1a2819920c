#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "report/drawing.hpp"

namespace frustum {
namespace {

// Boxes beyond this, in metres, are mistakes, and are not drawn.
constexpr double kFarthest = 500;

using Footprint = std::array<Eigen::Vector2d, 4>;

Eigen::Vector2d OnGround(const Eigen::Vector3d& in_level) { return {in_level.x(), in_level.z()}; }

// Front left, back left, back right and front right.
std::optional<Footprint> FootprintOf(const Mark& mark, const Calibration& calibration) {
  if (!mark.object.box) return std::nullopt;
  const std::array<Eigen::Vector3d, 8> corners = CameraCorners(*mark.object.box, calibration);
  Footprint footprint;
  for (int i = 0; i < 4; ++i) {
    footprint[i] = OnGround(calibration.level_from_camera * corners[i]);
    if (!(footprint[i].norm() < kFarthest)) return std::nullopt;
  }
  return footprint;
}

struct GroundPlot {
  GroundWindow window;
  int side = 0;

  double Scale() const { return side / window.side; }
  Eigen::Vector2d Place(const Eigen::Vector2d& on_ground) const {
    const Eigen::Vector2d offset = (on_ground - window.center) * Scale();
    return {side / 2.0 + offset.x(), side / 2.0 - offset.y()};
  }
  std::string At(const Eigen::Vector2d& on_ground) const {
    const Eigen::Vector2d place = Place(on_ground);
    return fmt::format("{:.1f} {:.1f}", place.x(), place.y());
  }
};

// The road is dim, and what stands on it is lighter.
Image DrawPoints(const Frame& frame, const Calibration& calibration, const Drawing& drawing,
                 const GroundPlot& plot) {
  constexpr Rgb kLow{52, 60, 72};
  constexpr Rgb kHigh{132, 143, 160};
  const Eigen::Affine3f level_from_lidar(
      (calibration.level_from_camera * calibration.camera_from_lidar).cast<float>());
  const int dot = drawing.dot > 2 ? 2 : 1;
  Image image = BlankImage(plot.side, plot.side);
  std::vector<Eigen::Vector2d> high;
  std::vector<std::pair<Eigen::Vector2d, Rgb>> colored;
  for (std::size_t i = 0; i < frame.cloud.points.size(); ++i) {
    const Eigen::Vector3d in_level = (level_from_lidar * frame.cloud.points[i]).cast<double>();
    const Eigen::Vector2d place = plot.Place(OnGround(in_level));
    if (const Rgb* color = drawing.ColorOf(i)) {
      colored.emplace_back(place, *color);
    } else if (in_level.y() < kKittiCameraHeight - 0.4) {
      high.push_back(place);
    } else {
      DrawDot(image, place, dot, kLow);
    }
  }
  for (const Eigen::Vector2d& place : high) DrawDot(image, place, dot, kHigh);
  for (const auto& [place, color] : colored) DrawDot(image, place, drawing.dot, color);
  return image;
}

// All labels lie on one ray from the camera, so that none is taken for a mark on the picture's
// edge. The ray passes left of the middle, where the objects mostly are.
std::optional<Eigen::Vector2d> PlaceOnRing(const GroundPlot& plot, double radius) {
  constexpr double kMargin = 24;
  const Eigen::Vector2d& center = plot.window.center;
  const Eigen::Vector2d ahead = center.isZero() ? Eigen::Vector2d(0, 1) : center.normalized();
  const Eigen::Vector2d aside = 0.25 * plot.window.side * Eigen::Vector2d(-ahead.y(), ahead.x());
  const Eigen::Vector2d place = plot.Place(radius * (center + aside).normalized());
  const bool is_inside = place.minCoeff() > kMargin && place.maxCoeff() < plot.side - kMargin;
  return is_inside ? std::optional(place) : std::nullopt;
}

// The camera, and circles around it.
std::string FormatRings(const GroundPlot& plot) {
  const GroundWindow& window = plot.window;
  double step = 100;
  for (const double finer : {50, 20, 10, 5, 2, 1}) {
    if (window.side < 5 * finer) step = finer;
  }
  const double range = window.center.norm();
  const Eigen::Vector2d camera = plot.Place({0, 0});
  std::string svg = fmt::format(R"(<path d="M{}l-5 8h10z"/>)", plot.At({0, 0}));
  const auto first = static_cast<int>(std::max((range - 0.7 * window.side) / step, 0.0)) + 1;
  for (int ring = first; ring * step < range + 0.7 * window.side; ++ring) {
    svg += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{:.1f}"/>)", camera.x(), camera.y(),
                       ring * step * plot.Scale());
    if (const std::optional<Eigen::Vector2d> name = PlaceOnRing(plot, ring * step)) {
      svg += fmt::format(R"(<text x="{:.0f}" y="{:.0f}">{} m</text>)", name->x(), name->y() + 5,
                         ring * step);
    }
  }
  return fmt::format(R"(<g class="rings" font-size="15" text-anchor="middle" >{}</g>)", svg);
}

}  // namespace

GroundWindow WindowAround(const Drawing& drawing, const Calibration& calibration,
                          bool with_camera) {
  Eigen::AlignedBox2d bounds;
  for (const Mark& mark : drawing.marks) {
    const std::optional<Footprint> footprint = FootprintOf(mark, calibration);
    if (!footprint || mark.kind == Mark::Kind::kWeak) continue;
    for (const Eigen::Vector2d& corner : *footprint) bounds.extend(corner);
  }
  if (bounds.isEmpty()) return {{0, 23}, 50};
  if (!with_camera) return {bounds.center(), std::max(1.7 * bounds.sizes().maxCoeff(), 4.0)};
  bounds.extend(Eigen::Vector2d::Zero());
  const double side = std::max(1.12 * bounds.sizes().maxCoeff(), 20.0);
  return {{bounds.center().x(), bounds.min().y() + 0.45 * side}, side};
}

std::string BirdsEyeFigure(const Frame& frame, const Calibration& calibration,
                           const Drawing& drawing, const GroundWindow& window, int side) {
  const GroundPlot plot{window, side};
  std::string svg = FormatRings(plot);
  for (const Mark& mark : drawing.marks) {
    const std::optional<Footprint> footprint = FootprintOf(mark, calibration);
    if (!footprint) continue;
    const auto& [a, b, c, d] = *footprint;
    // A line from the middle to the front shows the heading.
    svg +=
        mark.Group(fmt::format(R"(<path d="M{}L{}L{}L{}zM{}L{}"/>)", plot.At(a), plot.At(b),
                               plot.At(c), plot.At(d), plot.At((a + c) / 2), plot.At((a + d) / 2)));
  }
  return FormatView(DrawPoints(frame, calibration, drawing, plot), svg, "above",
                    frame.id + " from above");
}

}  // namespace frustum
