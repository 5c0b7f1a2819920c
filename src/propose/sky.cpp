#include "propose/sky.hpp"

#include <algorithm>
#include <cmath>

#include "core/angles.hpp"
#include "core/image_bounds.hpp"
#include "frustum/projector.hpp"
#include "geometry/straightening.hpp"

namespace frustum {
namespace {

// The image keeps all of a truck from one distance on, and all of a person from another, in metres.
// Nearer ones lose their tops, and the scans do not miss those.
constexpr double kTruckHeight = 4;
constexpr double kTruckDistance = 20;
constexpr double kPersonHeight = 2;
constexpr double kPersonDistance = 4;
constexpr double kMostSlope = Radians(3);
// The cut is at a whole step, so that a small correction of the rig seldom moves it.
constexpr int kStepsPerImage = 16;

}  // namespace

int SkyRows(const View& view) {
  const Calibration& calibration = view.calibration;
  if (!Straightening(view).IsNone()) return 0;
  // A rig file that overstates the height must not cost a person's head.
  const double height =
      kKittiCameraHeight - std::max(calibration.level_from_camera.translation().y(), 0.0);
  const double rise =
      std::tan(kMostSlope + std::atan(std::max((kTruckHeight - height) / kTruckDistance,
                                               (kPersonHeight - height) / kPersonDistance)));
  const Box2d image = ImageBounds(view);
  const Projector projector(calibration);
  std::optional<double> top;
  for (int degrees = -80; degrees <= 80; degrees += 2) {
    const Eigen::Vector3d ray(std::sin(Radians(degrees)), -rise, std::cos(Radians(degrees)));
    const auto pixel =
        projector.Pixel(calibration.level_from_camera.linear().transpose() * ray * 100);
    if (pixel && pixel->x() >= 0 && pixel->x() < image.right)
      top = std::min(top.value_or(pixel->y()), pixel->y());
  }
  const double steps = std::clamp(top.value_or(0) / image.bottom, 0.0, 0.5) * kStepsPerImage;
  return static_cast<int>(steps) * static_cast<int>(image.bottom) / kStepsPerImage;
}

}  // namespace frustum
