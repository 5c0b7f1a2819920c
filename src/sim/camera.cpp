#include "sim/camera.hpp"

#include <algorithm>
#include <cmath>

#include "frustum/projector.hpp"
#include "geometry/boxes.hpp"

namespace frustum::sim {
namespace {

constexpr double kNearPlane = 0.1;
constexpr Box2d kNothing{1e9, 1e9, -1e9, -1e9};
// In pixels: the side of a square that shares its candidates, and the spacing of the grid of rays.
constexpr int kTile = 16;
constexpr int kGrid = kPaintedMargin;
// How many pixels of a body are surveyed, across and down.
constexpr int kSurveyColumns = 20;
constexpr int kSurveyRows = 12;

void Extend(Box2d& box, const Box2d& by) {
  box = {std::min(box.left, by.left), std::min(box.top, by.top), std::max(box.right, by.right),
         std::max(box.bottom, by.bottom)};
}

// The whole pixels that a picture touches, of the image and `margin` past its far edges.
Eigen::AlignedBox2i PixelsOf(const Box2d& picture, int width, int height, int margin) {
  const Box2d region = Intersection(picture, {0, 0, width + margin - 0.5, height + margin - 0.5});
  if (region.IsEmpty()) return {};
  return {Eigen::Vector2d(region.left, region.top).cast<int>(),
          Eigen::Vector2d(region.right, region.bottom).cast<int>()};
}

Calibration SizedCalibration(const SimulatedRig& rig) {
  Calibration calibration = rig.GetCalibration();
  calibration.image_width = rig.camera.width;
  calibration.image_height = rig.camera.height;
  return calibration;
}

// Around the picture of a box through a lens. One that is only partly within the lens's reach may
// fill the whole image with a face.
Box2d BentPicture(const std::array<Vector, 8>& corners, const Projector& projector) {
  if (std::ranges::none_of(corners, [](const Vector& corner) { return corner.z() > 0; }))
    return kNothing;
  if (!std::ranges::all_of(
          corners, [&](const Vector& corner) { return projector.Pixel(corner).has_value(); })) {
    return {0, 0, 1e9, 1e9};
  }
  // The corners' order is not known here, so every line between two of them is followed.
  constexpr int kPieces = 8;
  Box2d picture = kNothing;
  for (const Vector& from : corners) {
    for (const Vector& to : corners) {
      for (int piece = 0; piece <= kPieces / 2; ++piece) {
        const Eigen::Vector2d pixel =
            projector.Pixel(from + (to - from) * piece / kPieces).value_or(Eigen::Vector2d::Zero());
        Extend(picture, {pixel.x(), pixel.y(), pixel.x(), pixel.y()});
      }
    }
  }
  return Grown(picture, 0.05);
}

}  // namespace

Box2d ProjectCorners(const std::array<Vector, 8>& corners, const Projection& image_from_camera) {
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

Camera::Camera(const World& world, const SimulatedRig& rig, Random& random)
    : Camera(world, SizedCalibration(rig), Transform::Identity(), nullptr, random) {}

Camera::Camera(const World& world, const SimulatedRig& rig, const MountedCamera& mounted,
               Random& random)
    : Camera(world, mounted.calibration,
             rig.camera.CameraFromLidar().rotate(rig.lidar_from_vehicle.transpose()) *
                 mounted.calibration.camera_from_lidar.inverse(),
             mounted.rays.get(), random) {}

Camera::Camera(const World& world, const Calibration& calibration, const Transform& mount,
               const PixelRays* rays, Random& random)
    : world_(world),
      width_(calibration.image_width),
      height_(calibration.image_height),
      rays_(rays),
      lighting_(random),
      origin_(world.world_from_camera * Vector(mount.translation()) + world.camera_shift),
      axes_(world.world_from_camera.linear() * world.camera_error * mount.linear()),
      direction_from_pixel_(axes_ * calibration.image_from_camera.leftCols<3>().inverse()),
      pictures_(world.bodies.size()),
      tile_columns_(width_ / kTile + 2),
      tiles_(static_cast<std::size_t>(tile_columns_) * (height_ / kTile + 2)),
      grid_columns_(width_ / kGrid + 2),
      grid_(static_cast<std::size_t>(grid_columns_) * (height_ / kGrid + 2)) {
  const Projector projector(calibration);
  for (const Candidate& candidate : SortByDistance(world, origin_, 0)) {
    std::array<Vector, 8> corners = world.bodies[candidate.index].Corners();
    for (Vector& corner : corners) corner = axes_.transpose() * (corner - origin_);
    pictures_[candidate.index] = rays == nullptr
                                     ? ProjectCorners(corners, calibration.image_from_camera)
                                     : BentPicture(corners, projector);
    const Eigen::AlignedBox2i pixels = PixelsOf(pictures_[candidate.index], width_, height_, kGrid);
    if (pixels.isEmpty()) continue;
    for (int row = pixels.min().y() / kTile; row <= pixels.max().y() / kTile; ++row) {
      for (int column = pixels.min().x() / kTile; column <= pixels.max().x() / kTile; ++column) {
        tiles_[row * tile_columns_ + column].push_back(candidate);
      }
    }
  }
}

std::optional<Ray> Camera::RayThrough(int u, int v) const {
  if (rays_ == nullptr) {
    return Ray{origin_, (direction_from_pixel_ * Vector(u + 0.5, v + 0.5, 1)).normalized()};
  }
  const std::optional<Vector> direction = rays_->At(u, v);
  return direction ? std::optional(Ray{origin_, (axes_ * *direction).normalized()}) : std::nullopt;
}

const std::vector<Candidate>& Camera::CandidatesAt(int u, int v) const {
  return tiles_[v / kTile * tile_columns_ + u / kTile];
}

std::vector<Appearance> Camera::Survey() const {
  std::vector<Appearance> appearances(world_.bodies.size());
  for (int i = 0; i < std::ssize(appearances); ++i) {
    if (!world_.bodies[i].ClassName().empty()) appearances[i] = Survey(i);
  }
  return appearances;
}

Appearance Camera::Survey(int index) const {
  const Eigen::AlignedBox2i pixels = PixelsOf(pictures_[index], width_, height_, 0);
  if (pixels.isEmpty()) return {};
  const Box2d image{0, 0, static_cast<double>(width_), static_cast<double>(height_)};
  Appearance seen{
      .outline = kNothing,
      .truncation = 1 - Intersection(pictures_[index], image).Area() / pictures_[index].Area(),
      .visible_outline = kNothing};
  const int across = pixels.sizes().x() / kSurveyColumns + 1;
  const int down = pixels.sizes().y() / kSurveyRows + 1;
  for (int v = pixels.min().y() + down / 2; v <= pixels.max().y(); v += down) {
    for (int u = pixels.min().x() + across / 2; u <= pixels.max().x(); u += across) {
      const std::optional<Ray> through = RayThrough(u, v);
      if (!through) continue;
      const Ray& ray = *through;
      Hit hit;
      if (!world_.bodies[index].Intersect(ray, nullptr, hit)) continue;
      const Box2d cell = Intersection(image, {u + 0.5 - across / 2.0, v + 0.5 - down / 2.0,
                                              u + 0.5 + across / 2.0, v + 0.5 + down / 2.0});
      seen.pixels += across * down;
      Extend(seen.outline, cell);
      const auto hides = [&](const Candidate& other) {
        return other.index != index && other.nearest < hit.distance &&
               world_.bodies[other.index].Intersect(ray, nullptr, hit);
      };
      if (world_.IntersectRoad(ray).distance < hit.distance) continue;
      if (std::ranges::any_of(CandidatesAt(u, v), hides)) continue;
      seen.visible_pixels += across * down;
      Extend(seen.visible_outline, cell);
    }
  }
  return seen;
}

Camera::Sample Camera::Cast(int u, int v) const {
  const std::optional<Ray> through = RayThrough(u, v);
  if (!through) return {Eigen::Vector3f::Zero()};
  const Ray& ray = *through;
  Hit hit = world_.IntersectRoad(ray);
  const int owner = IntersectCandidates(world_, CandidatesAt(u, v), ray, nullptr, hit);
  return {lighting_.Shade(ray, hit), owner};
}

const Camera::Sample& Camera::GridSample(int column, int row) {
  std::optional<Sample>& sample = grid_[row * grid_columns_ + column];
  if (!sample) sample = Cast(column * kGrid, row * kGrid);
  return *sample;
}

Image Camera::BlankImage() const {
  return {width_, height_, std::vector<std::uint8_t>(std::size_t{3} * width_ * height_)};
}

int Camera::Paint(int u, int v, Image& image) {
  const Sample& a = GridSample(u / kGrid, v / kGrid);
  const Sample& b = GridSample(u / kGrid + 1, v / kGrid);
  const Sample& c = GridSample(u / kGrid, v / kGrid + 1);
  const Sample& d = GridSample(u / kGrid + 1, v / kGrid + 1);
  Sample sample = a;
  if (a.owner == b.owner && a.owner == c.owner && a.owner == d.owner) {
    const float right = static_cast<float>(u % kGrid) / kGrid;
    const float below = static_cast<float>(v % kGrid) / kGrid;
    sample.color = (1 - below) * (a.color + right * (b.color - a.color)) +
                   below * (c.color + right * (d.color - c.color));
  } else {
    sample = Cast(u, v);
  }
  const std::size_t at = 3 * (static_cast<std::size_t>(v) * width_ + u);
  for (int channel = 0; channel < 3; ++channel) {
    image.rgb[at + channel] = static_cast<std::uint8_t>(255 * sample.color[channel]);
  }
  return sample.owner;
}

Image Camera::PaintAll(std::vector<int>* owners) {
  Image image = BlankImage();
  for (int v = 0; v < height_; ++v) {
    for (int u = 0; u < width_; ++u) {
      const int owner = Paint(u, v, image);
      if (owners != nullptr) owners->push_back(owner);
    }
  }
  return image;
}

Photo TakePhoto(const World& world, const SimulatedRig& rig, Random& random) {
  Camera camera(world, rig, random);
  Photo photo{.appearances = camera.Survey()};
  photo.image = camera.PaintAll(&photo.owners);
  return photo;
}

}  // namespace frustum::sim
