#include "report/overlay.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/image_bounds.hpp"
#include "geometry/boxes.hpp"
#include "geometry/camera_view.hpp"
#include "report/raster.hpp"

namespace frustum {
namespace {

// From 3 to 60 m, in equal ratios.
Rgb RangeColor(double range) {
  const double place = 4 * std::clamp(std::log(range / 3) / std::log(20.0), 0.0, 1.0);
  const auto level = [](double value) {
    return static_cast<std::uint8_t>(255 * std::clamp(value, 0.15, 1.0));
  };
  return {level(2 - place), level(std::min(place, 4 - place)), level(place - 2)};
}

constexpr Rgb kWhite{255, 255, 255};

void DrawLegend(Image& image, std::string_view title) {
  const int dot = std::max(1, image.width / 400);
  int left = 0;
  const auto add = [&](const std::string& text, const Rgb& paper) {
    DrawText(image, left, image.height - 7 * dot, dot, text, paper);
    left += dot * (4 * static_cast<int>(text.size()) + 1);
  };
  add("points at", kWhite);
  for (const int range : {3, 5, 10, 20, 30, 60}) {
    add(fmt::format(" {} m ", range), RangeColor(range));
  }
  add(" white frames are 2D boxes", kWhite);
  DrawText(image, 0, 0, dot, title, kWhite);
}

}  // namespace

Image DrawScanOverImage(const Scan& scan, const View& view, std::span<const Detection> detections,
                        std::string_view title) {
  const Box2d bounds = Intersection(ImageBounds(view), {0, 0, 8192, 8192});
  Image image =
      Backdrop(view.image, bounds, static_cast<int>(bounds.right), static_cast<int>(bounds.bottom));
  std::vector<ViewPoint> points = CameraView(scan, view, 0).Points();
  const auto range = [](const ViewPoint& point) { return point.in_level.norm(); };
  std::ranges::sort(points, std::greater(), range);
  for (const ViewPoint& point : points) {
    DrawDot(image, {point.u, point.v}, std::max(2, image.width / 800), RangeColor(range(point)));
  }
  for (const Detection& detection : detections)
    DrawFrame(image, Intersection(detection.box, bounds), 2, kWhite);
  DrawLegend(image, title);
  return image;
}

void DrawObjects(Image& image, std::span<const ImageObject> objects,
                 std::span<const Category> categories, double min_score) {
  const int dot = std::max(2, std::min(image.width, image.height) / 300);
  // The best last, so that it lies on top.
  for (std::size_t i = objects.size(); i-- > 0;) {
    const ImageObject& object = objects[i];
    if (object.score < min_score) continue;
    const Rgb color = InstanceColor(i);
    if (object.mask) {
      object.mask->ForEachSpan(
          [&](int x, int top, int bottom) { Fill(image, x, top, x + 1, bottom, color, 0.5F); });
    }
    DrawFrame(image, object.box, dot / 2, color);
    DrawText(image, static_cast<int>(object.box.left),
             std::max(static_cast<int>(object.box.top) - 7 * dot, 0), dot,
             fmt::format("{:.30} {:.0f}", categories[object.category].Title(), 100 * object.score),
             color);
  }
}

}  // namespace frustum
