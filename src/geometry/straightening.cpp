#include "geometry/straightening.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/angles.hpp"
#include "core/classes.hpp"
#include "core/image_bounds.hpp"
#include "geometry/boxes.hpp"
#include "geometry/overlap.hpp"

namespace frustum {
namespace {

constexpr double kLeastObliqueRoll = Radians(3);
// A camera that looks nearer to the vertical than this has no side of its image that is up.
constexpr double kLeastAngleToVertical = Radians(15);

constexpr std::array kTallClasses{"person", "Pedestrian", "Cyclist", "Cone"};

double RollOf(const Calibration& calibration) {
  const Eigen::Vector2d down = calibration.level_from_camera.linear().row(1).head<2>();
  if (down.norm() < std::sin(kLeastAngleToVertical)) return 0;
  const Eigen::Matrix3d matrix = calibration.image_from_camera.leftCols<3>();
  const Eigen::Vector2d drawn =
      (matrix * (0.01 * down).homogeneous()).hnormalized() - matrix.col(2).hnormalized();
  const double roll = std::atan2(drawn.x(), drawn.y());
  const double odd = std::remainder(roll, kPi / 2);
  return std::abs(odd) < kLeastObliqueRoll ? roll - odd : roll;
}

Box2d Hull(const Eigen::Isometry2d& turn, const Box2d& box) {
  const auto hull = Eigen::AlignedBox2d(Eigen::Vector2d(box.left, box.top),
                                        Eigen::Vector2d(box.right, box.bottom))
                        .transformed(turn);
  return {hull.min().x(), hull.min().y(), hull.max().x(), hull.max().y()};
}

}  // namespace

Straightening::Straightening(const View& view)
    : Straightening(ImageBounds(view), RollOf(view.calibration)) {}

Straightening::Straightening(const Box2d& stored, double roll)
    : upright_from_stored_(Eigen::Rotation2Dd(roll)), stored_(stored) {
  auto turn = upright_from_stored_.linear();
  if (turn.cwiseAbs().minCoeff() < 1e-9) turn = turn.array().round();
  const Box2d hull = Hull(upright_from_stored_, stored);
  upright_from_stored_.translation() << -hull.left, -hull.top;
  upright_ = {0, 0, std::ceil(hull.Width()), std::ceil(hull.Height())};
}

Straightening Straightening::Inverse() const {
  Straightening inverse = *this;
  inverse.upright_from_stored_ = upright_from_stored_.inverse();
  std::swap(inverse.stored_, inverse.upright_);
  return inverse;
}

Calibration Straightening::Upright(Calibration calibration) const {
  if (IsNone()) return calibration;
  calibration.image_from_camera = upright_from_stored_.matrix() * calibration.image_from_camera;
  calibration.image_width = static_cast<int>(upright_.right);
  calibration.image_height = static_cast<int>(upright_.bottom);
  return calibration;
}

Box2d Straightening::LevelWindow() const {
  const Eigen::Array2d across = upright_from_stored_.linear().row(0).cwiseAbs();
  const double horizon = (Eigen::Array2d(stored_.right, stored_.bottom) / across).minCoeff();
  const double left = std::floor((upright_.right - horizon) / 2);
  const double top = std::floor(
      (upright_.bottom - (across.x() > across.y() ? stored_.bottom : stored_.right)) / 2);
  return Intersection({left, top, upright_.right - left, upright_.bottom - top}, upright_);
}

Image Straightening::Upright(const Image& image, std::optional<Box2d> part) const {
  if (IsNone() || image.IsEmpty()) return image;
  const Box2d window = part.value_or(upright_);
  Image turned{static_cast<int>(window.Width()), static_cast<int>(window.Height())};
  turned.rgb.assign(std::size_t{3} * turned.width * turned.height, 128);
  const Eigen::Isometry2d stored_from_upright =
      upright_from_stored_.inverse() * Eigen::Translation2d(window.left, window.top);
  std::uint8_t* pixel = turned.rgb.data();
  for (int v = 0; v < turned.height; ++v) {
    for (int u = 0; u < turned.width; ++u, pixel += 3) {
      const Eigen::Vector2d at = stored_from_upright * Eigen::Vector2d(u + 0.5, v + 0.5);
      if (!stored_.Contains(at.x(), at.y())) continue;
      // Bilinear, between the centres of the four nearest pixels.
      const Eigen::Array2d place = (at.array() - 0.5).max(0);
      const Eigen::Array2i first = place.cast<int>();
      const Eigen::Array2d share = place - first.cast<double>();
      for (int k = 0; k < 3; ++k) {
        const auto along = [&](std::size_t row) {
          const std::uint8_t* start = &image.rgb[3 * row * image.width + k];
          return std::lerp(start[3 * first.x()],
                           start[3 * std::min(first.x() + 1, image.width - 1)], share.x());
        };
        pixel[k] = static_cast<std::uint8_t>(std::lrint(std::lerp(
            along(first.y()), along(std::min(first.y() + 1, image.height - 1)), share.y())));
      }
    }
  }
  return turned;
}

View Straightening::Upright(const View& view) const {
  return {view.camera, Upright(view.image), Upright(view.calibration)};
}

Box2d Straightening::Upright(const Detection& detection) const {
  if (IsNone() || detection.box.IsEmpty()) return detection.box;
  if (!IsOblique()) return Hull(upright_from_stored_, detection.box);
  if (detection.upright_box) return *detection.upright_box;
  // The object is taken for an upright ellipse that touches all four sides. Near 45 degrees every
  // ellipse has a square hull, so there the estimate leans on the usual shape of the class.
  const Box2d& box = detection.box;
  const double cosine = 2 * std::pow(upright_from_stored_.linear()(0, 0), 2) - 1;
  const double sum = box.Width() * box.Width() + box.Height() * box.Height();
  const double difference = box.Width() * box.Width() - box.Height() * box.Height();
  const bool is_tall =
      std::ranges::any_of(kTallClasses, std::bind_front(SameClass, detection.class_name));
  const double usual = is_tall ? -0.7 : 0.45;  // Widths of 0.4 and 1.6 heights.
  const double stretch =
      std::clamp((difference / sum * cosine + 0.05 * usual) / (cosine * cosine + 0.05), -0.9, 0.9);
  const Eigen::Vector2d half = (Eigen::Vector2d(1 + stretch, 1 - stretch) * sum / 8).cwiseSqrt();
  const Eigen::Vector2d center = upright_from_stored_ * Eigen::Vector2d((box.left + box.right) / 2,
                                                                        (box.top + box.bottom) / 2);
  return {center.x() - half.x(), center.y() - half.y(), center.x() + half.x(),
          center.y() + half.y()};
}

void Straightening::Store(const Box2d& upright, Detection& detection) const {
  detection.box = upright;
  if (IsOblique()) {
    const auto corner = [this](double u, double v) {
      return upright_from_stored_ * Eigen::Vector2d(u, v);
    };
    detection.upright_box = detection.box =
        CommonHull(upright, {corner(0, 0), corner(stored_.right, 0),
                             corner(stored_.right, stored_.bottom), corner(0, stored_.bottom)});
  }
  if (IsNone() || detection.box.IsEmpty()) return;
  // The hull of the ellipse within it, as Upright() assumes.
  const auto [left, top, right, bottom] = detection.box;
  const Eigen::Isometry2d back = upright_from_stored_.inverse();
  const Eigen::Vector2d center = back * Eigen::Vector2d((left + right) / 2, (top + bottom) / 2);
  const Eigen::Vector2d half =
      (back.linear() * Eigen::Scaling(right - left, bottom - top)).rowwise().norm() / 2;
  detection.box = Intersection(
      {center.x() - half.x(), center.y() - half.y(), center.x() + half.x(), center.y() + half.y()},
      stored_);
}

CutSides Straightening::SidesOffImage(const Box2d& upright) const {
  const auto is_off = [&](double u, double v) {
    const Eigen::Vector2d at = upright_from_stored_.inverse() * Eigen::Vector2d(u, v);
    return IsOblique() && !stored_.Contains(at.x(), at.y());
  };
  const double u = (upright.left + upright.right) / 2;
  const double v = (upright.top + upright.bottom) / 2;
  return {is_off(upright.left, v), is_off(u, upright.top), is_off(upright.right, v),
          is_off(u, upright.bottom)};
}

}  // namespace frustum
