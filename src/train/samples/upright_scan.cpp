#include "train/samples/upright_scan.hpp"

#include <algorithm>

#include "core/classes.hpp"
#include "core/upright.hpp"
#include "frustum/projector.hpp"
#include "geometry/boxes.hpp"
#include "scan/up.hpp"
#include "train/samples/prepare.hpp"

namespace frustum {
namespace {

// KITTI marks in the image where there are objects that it has not labelled.
void CutUnlabelled(std::span<const KittiLabel> lines, std::span<const FrameObject> labels,
                   Frame& frame) {
  const Calibration& camera = frame.views[0].calibration;
  const Projector projector(camera);
  std::erase_if(frame.cloud.points, [&](const Eigen::Vector3f& stored) {
    const Eigen::Vector3d point = stored.cast<double>();
    const std::optional<Eigen::Vector2d> pixel = projector.Pixel(camera.camera_from_lidar * point);
    const auto hides = [&](const KittiLabel& line) {
      return line.detection.box.Contains(pixel->x(), pixel->y()) &&
             SameClass(line.detection.class_name, kDontCare);
    };
    const auto holds = [&](const FrameObject& label) {
      return BoxInterior(label.box).Contains(point);
    };
    return pixel && std::ranges::any_of(lines, hides) && std::ranges::none_of(labels, holds);
  });
  frame.cloud.intensities.clear();
}

}  // namespace

void CutSector(double azimuth, double half_view, std::vector<Eigen::Vector3f>& points) {
  const Eigen::Vector2f middle =
      Eigen::Vector2d(std::cos(azimuth), std::sin(azimuth)).cast<float>();
  const auto least = static_cast<float>(std::cos(half_view));
  std::erase_if(points, [&](const Eigen::Vector3f& point) {
    return point.head<2>().dot(middle) < least * point.head<2>().norm();
  });
}

LabelledScan ReadUprightScan(const LabelledFrames& labelled, const std::string& id) {
  const FrameSource& frames = *labelled.frames;
  Frame frame = frames.ReadFrame(id, ImageNeed::kNothing);
  std::vector<FrameObject> labels = labelled.ReadLabels(frame);
  if (frames.Facts().is_kitti && !labelled.results)
    CutUnlabelled(frames.ReadLabels(id, 0), labels, frame);
  SettleUp(frame);
  const Upright upright(frame);
  LabelledScan scan{UprightPoints(frame), std::move(labels), frame.protocol};
  for (FrameObject& object : scan.objects) object.box = upright.FromLidar(object.box);
  std::erase_if(scan.points, [](const Eigen::Vector3f& point) { return !point.allFinite(); });
  // KITTI labels only what its camera sees.
  if (frames.Facts().is_kitti) {
    const Calibration& camera = frame.views[0].calibration;
    const double yaw =
        upright.YawOf({.axes = camera.camera_from_lidar.linear().transpose().rowwise().reverse()});
    CutSector(yaw, std::atan2(camera.image_from_camera(0, 2), camera.image_from_camera(0, 0)),
              scan.points);
  }
  return scan;
}

ScanReading TryUprightScan(const LabelledFrames& labelled, const std::string& id) {
  try {
    ScanReading reading{ReadUprightScan(labelled, id)};
    for (const Eigen::Vector3f& point : reading.scan.points) reading.fingerprint += HashOf(point);
    return reading;
  } catch (const InputError& error) {
    return {.fault = error.what()};
  }
}

}  // namespace frustum
