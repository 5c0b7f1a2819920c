#include "train/samples/upright_scan.hpp"

#include "core/upright.hpp"
#include "scan/up.hpp"
#include "train/samples/prepare.hpp"

namespace frustum {

void CutSector(double azimuth, double half_view, std::vector<Eigen::Vector3f>& points) {
  const Eigen::Vector2f middle =
      Eigen::Vector2d(std::cos(azimuth), std::sin(azimuth)).cast<float>();
  const auto least = static_cast<float>(std::cos(half_view));
  std::erase_if(points, [&](const Eigen::Vector3f& point) {
    return point.head<2>().dot(middle) < least * point.head<2>().norm();
  });
}

LabelledScan ReadUprightScan(const FrameSource& frames, const std::string& id) {
  Frame frame = frames.ReadFrame(id, ImageNeed::kNothing);
  SettleUp(frame);
  const Upright upright(frame);
  LabelledScan scan{UprightPoints(frame), frames.ReadLidarLabels(id)};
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

ScanReading TryUprightScan(const FrameSource& frames, const std::string& id) {
  try {
    ScanReading reading{ReadUprightScan(frames, id)};
    for (const Eigen::Vector3f& point : reading.scan.points) reading.fingerprint += HashOf(point);
    return reading;
  } catch (const InputError& error) {
    return {.fault = error.what()};
  }
}

}  // namespace frustum
