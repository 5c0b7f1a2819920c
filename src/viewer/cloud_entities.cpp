#include <cmath>

#include <rerun/archetypes/arrows3d.hpp>
#include <rerun/archetypes/boxes3d.hpp>
#include <rerun/archetypes/line_strips3d.hpp>
#include <rerun/archetypes/points3d.hpp>
#include <rerun/archetypes/transform3d.hpp>

#include "core/frames.hpp"
#include "core/image_bounds.hpp"
#include "frustum/lidar_box.hpp"
#include "geometry/boxes.hpp"
#include "scan/up.hpp"
#include "viewer/entities.hpp"
#include "viewer/outlines.hpp"
#include "viewer/rerun_values.hpp"

namespace frustum::viewer {
namespace {

namespace archetypes = rerun::archetypes;
namespace components = rerun::components;

// Drivers write huge numbers or NaN for a beam that got no return.
constexpr float kMaxRange = 10'000;
constexpr double kCameraSize = 1.5;

// Grey, to leave the hues to the instances. Most surfaces return little light, hence the root.
Color Shade(const Scan& cloud, std::size_t index) {
  const float intensity = cloud.intensities.empty() ? 0.3F : cloud.intensities[index];
  const float light = intensity > 0 ? std::sqrt(std::min(intensity, 1.0F)) : 0;
  const auto grey = static_cast<std::uint8_t>(70 + 140 * light);
  return {grey, grey, static_cast<std::uint8_t>(grey + 12)};
}

class BoxBatch {
 public:
  void Add(const LidarBox& box, const std::string& caption, Color color) {
    const Eigen::Quaternionf turn = Eigen::Quaterniond(box.axes).normalized().cast<float>();
    centers_.emplace_back(ToRerun(box.center));
    half_sizes_.emplace_back(ToRerun(Eigen::Vector3d(box.size / 2)));
    turns_.emplace_back(rerun::datatypes::Quaternion::from_xyzw(turn.coeffs().data()));
    captions_.emplace_back(caption);
    colors_.push_back(color);
  }

  archetypes::Boxes3D Boxes(float radius) const {
    return archetypes::Boxes3D::from_centers_and_half_sizes(centers_, half_sizes_)
        .with_quaternions(turns_)
        .with_labels(captions_)
        .with_show_labels(false)
        .with_colors(colors_)
        .with_radii(ScreenRadius(radius));
  }

 private:
  std::vector<components::Translation3D> centers_;
  std::vector<components::HalfSize3D> half_sizes_;
  std::vector<components::RotationQuat> turns_;
  std::vector<components::Text> captions_;
  std::vector<Color> colors_;
};

class FrustumBatch {
 public:
  void Add(const View& view, const Box2d& box, double range, Color color) {
    const Transform lidar_from_camera = view.calibration.camera_from_lidar.inverse();
    for (const Line3d& line : FrustumEdges(Projector(view.calibration), box, range)) {
      std::vector<rerun::datatypes::Vec3D> points;
      for (const Eigen::Vector3d& point : line) {
        points.push_back(ToRerun(Eigen::Vector3d(lidar_from_camera * point)));
      }
      lines_.emplace_back(std::move(points));
      colors_.push_back(color);
    }
  }

  archetypes::LineStrips3D Lines(float radius) const {
    return archetypes::LineStrips3D(lines_).with_colors(colors_).with_radii(ScreenRadius(radius));
  }

 private:
  std::vector<components::LineStrip3D> lines_;
  std::vector<Color> colors_;
};

void LogPoints(const Recorder& recorder, const Scan& cloud, const Transform& world_from_lidar) {
  const Eigen::Matrix3f axes = world_from_lidar.linear().cast<float>();
  Log(recorder.Stream(), "world/lidar",
      archetypes::Transform3D::from_translation_mat3x3(
          ToRerun(Eigen::Vector3d(world_from_lidar.translation())),
          rerun::datatypes::Mat3x3(axes.data())));

  std::vector<components::Position3D> positions;
  std::vector<Color> colors;
  for (std::size_t i = 0; i < cloud.points.size(); ++i) {
    const Eigen::Vector3f& point = cloud.points[i];
    if (!(point.norm() < kMaxRange)) continue;
    positions.emplace_back(point.x(), point.y(), point.z());
    colors.push_back(Shade(cloud, i));
  }
  Log(recorder.Stream(), "world/lidar/points",
      archetypes::Points3D(positions).with_colors(colors).with_radii(ScreenRadius(0.9F)));
}

archetypes::Points3D InstancePoints(const Scan& cloud, const FrameObjects& found) {
  std::vector<components::Position3D> positions;
  std::vector<Color> colors;
  for (std::size_t i = 0; i < found.point_instances.size(); ++i) {
    const Eigen::Vector3f& point = cloud.points[i];
    if (found.point_instances[i] == 0 || !(point.norm() < kMaxRange)) continue;
    positions.emplace_back(point.x(), point.y(), point.z());
    colors.push_back(ColorOf(found, found.point_instances[i] - 1));
  }
  // Larger than the scan's own points, which they cover.
  return archetypes::Points3D(positions).with_colors(colors).with_radii(ScreenRadius(1.6F));
}

// Rerun would write a box's own caption across the object, so these float above.
archetypes::Points3D Captions(const ShownInstances& shown) {
  std::vector<components::Position3D> positions;
  std::vector<components::Text> captions;
  std::vector<Color> colors;
  for (const std::size_t k : shown.strong) {
    const FrameObject& object = shown.found.objects[k];
    const LidarBox& box = object.box;
    const double lift = box.size.z() / 2 + 1.2 + 0.025 * box.center.norm();
    positions.emplace_back(ToRerun(Eigen::Vector3d(box.center + lift * box.axes.col(2))));
    captions.emplace_back(Caption(object));
    colors.push_back(ColorOf(shown.found, k));
  }
  return archetypes::Points3D(positions)
      .with_labels(captions)
      .with_show_labels(true)
      .with_colors(colors)
      .with_radii(0.001F);
}

Color Dimmed(Color color) {
  const auto dim = [](std::uint8_t value) { return static_cast<std::uint8_t>(value * 0.6); };
  return {dim(color.r()), dim(color.g()), dim(color.b())};
}

}  // namespace

void LogBareCloud(const Recorder& recorder, const Scan& cloud) {
  LogPoints(recorder, cloud, Transform::Identity());
}

void LogCloud(const Recorder& recorder, const Frame& frame) {
  LogPoints(recorder, frame.cloud, WorldFromLidar(MainCamera(frame)));
  FrustumBatch cameras;
  for (const View& view : frame.views)
    cameras.Add(view, ImageBounds(view), kCameraSize, kAsideColor);
  Log(recorder.Stream(), "world/lidar/camera", cameras.Lines(0.75F));
}

void LogTruthInCloud(const Recorder& recorder, std::span<const FrameObject> labels) {
  BoxBatch boxes;
  for (const FrameObject& label : labels)
    boxes.Add(label.box, PlainText(label.class_name), kTruthColor);
  Log(recorder.Stream(), "world/lidar/truth", boxes.Boxes(0.5F));
}

void LogInstancesInCloud(const Recorder& recorder, const Frame& frame,
                         const ShownInstances& shown) {
  BoxBatch boxes;
  FrustumBatch frustums;
  std::vector<components::Position3D> centers;
  std::vector<components::Vector3D> headings;
  std::vector<Color> colors;
  for (const std::size_t k : shown.strong) {
    const FrameObject& object = shown.found.objects[k];
    const LidarBox& box = object.box;
    colors.push_back(ColorOf(shown.found, k));
    boxes.Add(box, Caption(object), colors.back());
    centers.emplace_back(ToRerun(box.center));
    headings.emplace_back(ToRerun(Eigen::Vector3d(box.axes.col(0) * (box.size.x() / 2 + 0.5))));
    for (const Sighting& sighting : object.sightings) {
      const View& view = frame.views[sighting.view];
      const Box2d seen = Intersection(sighting.box, ImageBounds(view));
      const double range = (view.calibration.camera_from_lidar * box.center).norm();
      frustums.Add(view, seen.IsEmpty() ? sighting.box : seen, range + box.size.norm() / 2,
                   Dimmed(colors.back()));
    }
  }
  BoxBatch weak_boxes;
  for (const std::size_t k : shown.weak) {
    weak_boxes.Add(shown.found.objects[k].box, Caption(shown.found.objects[k]), kAsideColor);
  }

  const rerun::RecordingStream& stream = recorder.Stream();
  Log(stream, "world/lidar/instances", InstancePoints(frame.cloud, shown.found));
  Log(stream, "world/lidar/boxes", boxes.Boxes(1));
  Log(stream, "world/lidar/captions", Captions(shown));
  Log(stream, "world/lidar/weak_boxes", weak_boxes.Boxes(0.5F));
  Log(stream, "world/lidar/frustums", frustums.Lines(0.4F));
  Log(stream, "world/lidar/headings",
      archetypes::Arrows3D::from_vectors(headings)
          .with_origins(centers)
          .with_colors(colors)
          .with_radii(ScreenRadius(1)));
}

}  // namespace frustum::viewer
