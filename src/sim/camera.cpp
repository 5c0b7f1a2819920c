#include "sim/camera.hpp"

#include <algorithm>
#include <cmath>

#include "geometry/boxes.hpp"

namespace frustum::sim {
namespace {

constexpr double kNearPlane = 0.1;
constexpr Box2d kNothing{1e9, 1e9, -1e9, -1e9};
// In pixels: the side of a square that shares its candidates, and the spacing of the grid of rays.
constexpr int kTile = 16;
constexpr int kGrid = 4;
// How many pixels of a body are surveyed, across and down.
constexpr int kSurveyColumns = 20;
constexpr int kSurveyRows = 12;

void Extend(Box2d& box, const Box2d& by) {
  box = {std::min(box.left, by.left), std::min(box.top, by.top), std::max(box.right, by.right),
         std::max(box.bottom, by.bottom)};
}

// The whole pixels that a picture touches, of the image and `margin` past its far edges.
Eigen::AlignedBox2i PixelsOf(const Box2d& picture, const CameraModel& model, int margin) {
  const Box2d region =
      Intersection(picture, {0, 0, model.width + margin - 0.5, model.height + margin - 0.5});
  if (region.IsEmpty()) return {};
  return {Eigen::Vector2d(region.left, region.top).cast<int>(),
          Eigen::Vector2d(region.right, region.bottom).cast<int>()};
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

Camera::Camera(const World& world, const Rig& rig, Random& random)
    : world_(world),
      model_(rig.camera),
      lighting_(random),
      pictures_(world.bodies.size()),
      tile_columns_(model_.width / kTile + 2),
      tiles_(static_cast<std::size_t>(tile_columns_) * (model_.height / kTile + 2)),
      grid_columns_(model_.width / kGrid + 2),
      grid_(static_cast<std::size_t>(grid_columns_) * (model_.height / kGrid + 2)) {
  const Projection image_from_camera = rig.GetCalibration().image_from_camera;
  const Eigen::Matrix3d axes = world.world_from_camera.linear() * world.camera_error;
  const Vector origin = world.world_from_camera.translation();
  direction_from_pixel_ = axes * image_from_camera.leftCols<3>().inverse();

  for (const Candidate& candidate : SortByDistance(world, origin, 0)) {
    std::array<Vector, 8> corners = world.bodies[candidate.index].Corners();
    for (Vector& corner : corners) corner = axes.transpose() * (corner - origin);
    pictures_[candidate.index] = ProjectCorners(corners, image_from_camera);
    const Eigen::AlignedBox2i pixels = PixelsOf(pictures_[candidate.index], model_, kGrid);
    if (pixels.isEmpty()) continue;
    for (int row = pixels.min().y() / kTile; row <= pixels.max().y() / kTile; ++row) {
      for (int column = pixels.min().x() / kTile; column <= pixels.max().x() / kTile; ++column) {
        tiles_[row * tile_columns_ + column].push_back(candidate);
      }
    }
  }
}

Ray Camera::RayThrough(int u, int v) const {
  return {world_.world_from_camera.translation(),
          (direction_from_pixel_ * Vector(u + 0.5, v + 0.5, 1)).normalized()};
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
  const Eigen::AlignedBox2i pixels = PixelsOf(pictures_[index], model_, 0);
  if (pixels.isEmpty()) return {};
  const Box2d image{0, 0, static_cast<double>(model_.width), static_cast<double>(model_.height)};
  Appearance seen{
      .outline = kNothing,
      .truncation = 1 - Intersection(pictures_[index], image).Area() / pictures_[index].Area(),
      .visible_outline = kNothing};
  const int across = pixels.sizes().x() / kSurveyColumns + 1;
  const int down = pixels.sizes().y() / kSurveyRows + 1;
  for (int v = pixels.min().y() + down / 2; v <= pixels.max().y(); v += down) {
    for (int u = pixels.min().x() + across / 2; u <= pixels.max().x(); u += across) {
      const Ray ray = RayThrough(u, v);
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
  const Ray ray = RayThrough(u, v);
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
  return {model_.width, model_.height,
          std::vector<std::uint8_t>(std::size_t{3} * model_.width * model_.height)};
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
  const std::size_t at = 3 * (static_cast<std::size_t>(v) * model_.width + u);
  for (int channel = 0; channel < 3; ++channel) {
    image.rgb[at + channel] = static_cast<std::uint8_t>(255 * sample.color[channel]);
  }
  return sample.owner;
}

Photo TakePhoto(const World& world, const Rig& rig, Random& random) {
  Camera camera(world, rig, random);
  Photo photo{camera.BlankImage(), camera.Survey()};
  photo.owners.reserve(photo.image.rgb.size() / 3);
  for (int v = 0; v < rig.camera.height; ++v) {
    for (int u = 0; u < rig.camera.width; ++u) {
      photo.owners.push_back(camera.Paint(u, v, photo.image));
    }
  }
  return photo;
}

}  // namespace frustum::sim
