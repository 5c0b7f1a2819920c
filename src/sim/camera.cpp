#include "sim/camera.hpp"

#include <algorithm>
#include <cmath>

#include "geometry/boxes.hpp"

namespace frustum::sim {
namespace {

constexpr double kNearPlane = 0.1;
constexpr Box2d kNothing{1e9, 1e9, -1e9, -1e9};

void Extend(Box2d& box, const Box2d& by) {
  box = {std::min(box.left, by.left), std::min(box.top, by.top), std::max(box.right, by.right),
         std::max(box.bottom, by.bottom)};
}

// Around the picture of the part of a box that is in front of the camera.
Box2d Project(const Box3d& box, const Eigen::Isometry3d& camera_from_world,
              const Projection& image_from_camera) {
  std::array<Vector, 8> corners = Corners(box);
  for (Vector& corner : corners) corner = camera_from_world * corner;
  Box2d picture = kNothing;
  const auto add = [&](const Vector& point) {
    const Eigen::Vector2d pixel = (image_from_camera * point.homogeneous()).hnormalized();
    Extend(picture, {pixel.x(), pixel.y(), pixel.x(), pixel.y()});
  };
  for (const Vector& front : corners) {
    if (front.z() < kNearPlane) continue;
    add(front);
    for (const Vector& back : corners) {
      if (back.z() < kNearPlane) {
        add(front + (back - front) * (front.z() - kNearPlane) / (front.z() - back.z()));
      }
    }
  }
  return picture;
}

// The nearest surface at each pixel, painted body by body.
class Canvas {
 public:
  Canvas(const World& world, const Rig& rig, Random& random)
      : world_(world),
        camera_(rig.camera),
        to_sun_(Vector{random.Symmetric(1), -1, random.Symmetric(1)}.normalized()),
        exposure_(random.Uniform(0.7, 1.3)),
        image_{camera_.width, camera_.height},
        depths_(static_cast<std::size_t>(camera_.width) * camera_.height),
        owners_(depths_.size(), -1) {
    image_.rgb.resize(3 * depths_.size());
    const Material sky{{0.7, 0.82, 0.95}};
    ForEachPixel(Bounds(), [&](std::size_t pixel, int, int, const Ray& ray) {
      const Hit road = world.IntersectRoad(ray);
      Paint(pixel, road.material != nullptr ? road : Hit{.normal = to_sun_, .material = &sky});
    });
  }

  Box2d Bounds() const {
    return {0, 0, static_cast<double>(camera_.width), static_cast<double>(camera_.height)};
  }

  void Draw(int index, const Box2d& region, Appearance& appearance) {
    const Body& body = world_.bodies[index];
    const bool needs_outline = !body.ClassName().empty();
    appearance.outline = kNothing;
    ForEachPixel(region, [&](std::size_t pixel, int u, int v, const Ray& ray) {
      Hit hit;
      if (!needs_outline) hit.distance = depths_[pixel];
      if (!body.Intersect(ray, nullptr, hit)) return;
      ++appearance.pixels;
      Extend(appearance.outline, {u + 0.0, v + 0.0, u + 1.0, v + 1.0});
      if (hit.distance >= depths_[pixel]) return;
      Paint(pixel, hit);
      owners_[pixel] = index;
    });
  }

  const std::vector<int>& Owners() const { return owners_; }
  Image TakeImage() { return std::move(image_); }

 private:
  template <typename Visit>
  void ForEachPixel(const Box2d& region, const Visit& visit) const {
    const Eigen::Matrix3d axes = world_.world_from_camera.linear();
    const Vector right = axes.col(0) / camera_.focal_length[0];
    const Vector down = axes.col(1) / camera_.focal_length[1];
    const Vector corner = axes.col(2) + (0.5 - camera_.principal_point[0]) * right +
                          (0.5 - camera_.principal_point[1]) * down;
    for (int v = static_cast<int>(region.top); v < region.bottom; ++v) {
      for (int u = static_cast<int>(region.left); u < region.right; ++u) {
        visit(static_cast<std::size_t>(v) * camera_.width + u, u, v,
              Ray{world_.world_from_camera.translation(),
                  (corner + u * right + v * down).normalized()});
      }
    }
  }

  void Paint(std::size_t pixel, const Hit& hit) {
    depths_[pixel] = hit.distance;
    const double light = exposure_ * (0.5 + 0.5 * std::max(0.0, hit.normal.dot(to_sun_)));
    for (int channel = 0; channel < 3; ++channel) {
      image_.rgb[3 * pixel + channel] =
          static_cast<std::uint8_t>(255 * std::min(1.0, light * hit.material->color[channel]));
    }
  }

  const World& world_;
  const CameraModel& camera_;
  Vector to_sun_;
  double exposure_;
  Image image_;
  std::vector<double> depths_;
  std::vector<int> owners_;
};

}  // namespace

Photo TakePhoto(const World& world, const Rig& rig, Random& random) {
  const Projection image_from_camera = rig.GetCalibration().image_from_camera;
  const Eigen::Isometry3d camera_from_world = world.world_from_camera.inverse();
  Canvas canvas(world, rig, random);
  std::vector<Appearance> appearances(world.bodies.size());
  for (int i = 0; i < std::ssize(world.bodies); ++i) {
    const Box2d picture = Project(world.bodies[i].Box(), camera_from_world, image_from_camera);
    const Box2d region = Intersection(picture, canvas.Bounds());
    if (region.IsEmpty()) continue;
    appearances[i].truncation = 1 - region.Area() / picture.Area();
    canvas.Draw(i, region, appearances[i]);
  }
  for (const int owner : canvas.Owners()) {
    if (owner >= 0) ++appearances[owner].visible_pixels;
  }
  return {canvas.TakeImage(), std::move(appearances)};
}

}  // namespace frustum::sim
